id: scope-changed
number: 71
group: versions
impact: breaking
summary: A resource moves between namespaced and cluster scope.
reason: >-
  The scope of an established CRD is immutable, so the server refuses the update.
remedy: >-
  Add a CRD with another name, and migrate the objects to it.
link: https://kubernetes.io/docs/tasks/extend-kubernetes/custom-resources/custom-resource-definitions/
