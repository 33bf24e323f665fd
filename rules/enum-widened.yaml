id: enum-widened
number: 30
impact: compatible
summary: An enum is removed, or gains a value.
reason: >-
  A cluster that keeps the old CRD rejects the new values.
remedy: >-
  Nothing in the CRD needs mending. Make sure that the upgrade delivers it.
link: https://kubernetes.io/docs/tasks/extend-kubernetes/custom-resources/custom-resource-definitions/#validation
mirror: enum-narrowed
