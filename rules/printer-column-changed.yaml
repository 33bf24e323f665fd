id: printer-column-changed
number: 57
impact: compatible
summary: A column of `kubectl get` changes its content or its place.
reason: >-
  No object is affected, and the column is still there.
remedy: >-
  Nothing in the CRD needs mending. Make sure that the upgrade delivers it.
link: https://kubernetes.io/docs/tasks/extend-kubernetes/custom-resources/custom-resource-definitions/#additional-printer-columns
