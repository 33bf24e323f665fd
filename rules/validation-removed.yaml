id: validation-removed
number: 86
impact: compatible
summary: A CEL rule is removed.
reason: >-
  Every object that was valid still is.
remedy: >-
  Nothing in the CRD needs mending. Make sure that the upgrade delivers it.
link: https://kubernetes.io/docs/tasks/extend-kubernetes/custom-resources/custom-resource-definitions/#validation-rules
mirror: validation-added
