id: enum-narrowed
number: 29
group: constraints
impact: breaking
summary: An enum is added, or loses a value.
reason: >-
  Values that are not in the enum are rejected. From Kubernetes 1.30, a stored object can still be updated as long as
  that value stays the same, but it cannot be created again.
remedy: >-
  Keep the value, and say in the description that it is deprecated.
link: https://kubernetes.io/docs/tasks/extend-kubernetes/custom-resources/custom-resource-definitions/#validation-ratcheting
mirror: enum-widened
