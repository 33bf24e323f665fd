id: version-undeprecated
number: 93
impact: compatible
summary: A version is no longer deprecated.
reason: >-
  Requests to it stop getting a warning.
remedy: >-
  Nothing in the CRD needs mending. Make sure that the upgrade delivers it.
link: https://kubernetes.io/docs/tasks/extend-kubernetes/custom-resources/custom-resource-definition-versioning/#version-deprecation
mirror: version-deprecated
