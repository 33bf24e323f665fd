id: nullable-removed
number: 49
group: constraints
impact: breaking
summary: A field may no longer be null.
reason: >-
  A null is dropped or replaced by the default. In a list it is rejected.
remedy: >-
  Keep `nullable: true`.
link: https://kubernetes.io/docs/tasks/extend-kubernetes/custom-resources/custom-resource-definitions/#defaulting-and-nullable
mirror: nullable-added
