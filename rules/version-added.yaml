id: version-added
number: 87
impact: compatible
summary: An API version is added.
reason: >-
  Clients of the other versions go on as before. kubectl switches to the new one if it ranks higher.
remedy: >-
  Nothing in the CRD needs mending. Make sure that the upgrade delivers it.
link: https://kubernetes.io/docs/tasks/extend-kubernetes/custom-resources/custom-resource-definition-versioning/#version-priority
mirror: version-removed
