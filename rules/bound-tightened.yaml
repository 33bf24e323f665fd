id: bound-tightened
number: 2
impact: breaking
summary: A limit on a number, a length or a count is added or tightened.
reason: >-
  Values past it are rejected. Stored objects may keep their value until it is edited (from Kubernetes 1.30), but
  cannot be created again.
remedy: >-
  Keep the old constraint, or put the new one in a new API version.
link: https://kubernetes.io/docs/tasks/extend-kubernetes/custom-resources/custom-resource-definitions/#validation-ratcheting
mirror: bound-loosened
