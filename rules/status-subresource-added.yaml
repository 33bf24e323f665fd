id: status-subresource-added
number: 75
group: other
impact: breaking
summary: The status subresource is switched on.
reason: >-
  A `.status` that is written with the object is now ignored.
remedy: >-
  Make sure that every writer of the status uses `/status`.
link: https://kubernetes.io/docs/tasks/extend-kubernetes/custom-resources/custom-resource-definitions/#status-subresource
mirror: status-subresource-removed
