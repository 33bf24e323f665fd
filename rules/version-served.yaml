id: version-served
number: 92
impact: compatible
summary: A version starts to be served.
reason: >-
  Clients of the other versions go on as before.
remedy: >-
  Nothing in the CRD needs mending. Make sure that the upgrade delivers it.
link: https://kubernetes.io/docs/tasks/extend-kubernetes/custom-resources/custom-resource-definition-versioning/
mirror: version-unserved
