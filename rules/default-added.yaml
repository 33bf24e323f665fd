id: default-added
number: 24
group: fields
impact: risky
summary: A field gains a default.
reason: >-
  The default appears at once in every stored object that lacks the field. It is breaking if the default violates
  another constraint. `check` counts an empty default, or `false`, as compatible.
remedy: >-
  Name the default in the upgrade note.
link: https://kubernetes.io/docs/tasks/extend-kubernetes/custom-resources/custom-resource-definitions/#defaulting
mirror: default-removed
