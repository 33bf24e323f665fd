id: scale-subresource-added
number: 68
impact: breaking
summary: The scale subresource is switched on.
reason: >-
  Every write must now have replicas from 0 to 2147483647. That is compatible if the schema already said so.
remedy: >-
  Bound the replica fields in the schema, and tell users of the limit.
link: https://kubernetes.io/docs/tasks/extend-kubernetes/custom-resources/custom-resource-definitions/#scale-subresource
mirror: scale-subresource-removed
