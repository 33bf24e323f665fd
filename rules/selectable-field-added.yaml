id: selectable-field-added
number: 73
impact: compatible
summary: A field can be used in field selectors.
reason: >-
  No object is affected.
remedy: >-
  Nothing in the CRD needs mending. Make sure that the upgrade delivers it.
link: https://kubernetes.io/docs/tasks/extend-kubernetes/custom-resources/custom-resource-definitions/#field-selectors
mirror: selectable-field-removed
