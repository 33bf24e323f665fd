id: default-changed
number: 25
impact: risky
summary: A default changes.
reason: >-
  The same manifest now gives another object.
remedy: >-
  Name both values in the upgrade note.
link: https://kubernetes.io/docs/tasks/extend-kubernetes/custom-resources/custom-resource-definitions/#defaulting
