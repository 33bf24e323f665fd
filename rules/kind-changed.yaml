id: kind-changed
number: 38
group: versions
impact: breaking
summary: The kind of a resource changes.
reason: >-
  The kind of an established CRD is immutable, so the server refuses the update.
remedy: >-
  Add a CRD with another name, and migrate the objects to it.
link: https://kubernetes.io/docs/tasks/extend-kubernetes/custom-resources/custom-resource-definitions/
