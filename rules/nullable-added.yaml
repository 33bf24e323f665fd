id: nullable-added
number: 48
impact: compatible
summary: A field may be null.
reason: >-
  A null is now stored, where it was dropped, rejected or replaced by the default.
remedy: >-
  Nothing in the CRD needs mending. Make sure that the upgrade delivers it.
link: https://kubernetes.io/docs/tasks/extend-kubernetes/custom-resources/custom-resource-definitions/#defaulting-and-nullable
mirror: nullable-removed
