id: printer-column-added
number: 56
impact: compatible
summary: "`kubectl get` shows one more column."
reason: >-
  No object is affected.
remedy: >-
  Nothing in the CRD needs mending. Make sure that the upgrade delivers it.
link: https://kubernetes.io/docs/tasks/extend-kubernetes/custom-resources/custom-resource-definitions/#additional-printer-columns
mirror: printer-column-removed
