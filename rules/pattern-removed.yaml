id: pattern-removed
number: 54
impact: compatible
summary: A string loses its pattern.
reason: >-
  Every string that was valid still is.
remedy: >-
  Nothing in the CRD needs mending. Make sure that the upgrade delivers it.
link: https://kubernetes.io/docs/tasks/extend-kubernetes/custom-resources/custom-resource-definitions/#validation
mirror: pattern-added
