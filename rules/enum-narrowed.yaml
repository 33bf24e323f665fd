id: enum-narrowed
number: 29
impact: breaking
summary: An enum is added, or loses a value.
reason: >-
  Other values are rejected. Stored objects may keep their value until it is edited (from Kubernetes 1.30), but cannot
  be created again.
remedy: >-
  Keep the value, and say in the description that it is deprecated.
link: https://kubernetes.io/docs/tasks/extend-kubernetes/custom-resources/custom-resource-definitions/#validation-ratcheting
mirror: enum-widened
