id: scale-subresource-added
number: 68
group: other
impact: breaking
summary: The scale subresource is switched on.
reason: >-
  The server now requires the replica fields to be between 0 and 2147483647. That is compatible if the schema already
  required it.
remedy: >-
  Bound the replica fields in the schema, and tell users of the limit.
link: https://kubernetes.io/docs/tasks/extend-kubernetes/custom-resources/custom-resource-definitions/#scale-subresource
mirror: scale-subresource-removed
