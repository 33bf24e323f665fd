id: default-changed
number: 25
group: fields
impact: risky
summary: A default changes.
reason: >-
  A manifest that leaves the field out now gets a different value.
remedy: >-
  Name both values in the upgrade note.
link: https://kubernetes.io/docs/tasks/extend-kubernetes/custom-resources/custom-resource-definitions/#defaulting
