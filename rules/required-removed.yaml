id: required-removed
number: 61
impact: compatible
summary: A field is no longer required.
reason: >-
  Every object that was valid still is.
remedy: >-
  Nothing in the CRD needs mending. Make sure that the upgrade delivers it.
link: https://kubernetes.io/docs/tasks/extend-kubernetes/custom-resources/custom-resource-definitions/#validation
mirror: required-added
