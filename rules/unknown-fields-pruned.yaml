id: unknown-fields-pruned
number: 82
group: fields
impact: breaking
summary: An object stops keeping undeclared fields.
reason: >-
  The server hides them from every read at once, and erases them with the next write.
remedy: >-
  Keep `x-kubernetes-preserve-unknown-fields: true`, or declare every field in use.
link: https://kubernetes.io/docs/tasks/extend-kubernetes/custom-resources/custom-resource-definitions/#controlling-pruning
mirror: unknown-fields-kept
