id: field-removed
number: 32
group: fields
impact: breaking
summary: A field is removed.
reason: >-
  The server hides the field from every read at once, and erases its value with the next write.
remedy: >-
  Keep the field, and say in its description that it is deprecated.
link: https://kubernetes.io/docs/tasks/extend-kubernetes/custom-resources/custom-resource-definitions/#field-pruning
mirror: field-added
