id: name-added
number: 45
impact: compatible
summary: A short name or a category is added.
reason: >-
  kubectl accepts one more word for the resource.
remedy: >-
  Nothing in the CRD needs mending. Make sure that the upgrade delivers it.
link: https://kubernetes.io/docs/tasks/extend-kubernetes/custom-resources/custom-resource-definitions/#categories
mirror: name-removed
