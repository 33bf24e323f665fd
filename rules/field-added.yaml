id: field-added
number: 31
impact: compatible
summary: A field is added.
reason: >-
  A cluster that keeps the old CRD drops the field from every write. The change is risky if the field has a default,
  and breaking if its name could hold other values before.
remedy: >-
  Nothing in the CRD needs mending. Make sure that the upgrade delivers it.
link: https://kubernetes.io/docs/tasks/extend-kubernetes/custom-resources/custom-resource-definitions/#field-pruning
mirror: field-removed
