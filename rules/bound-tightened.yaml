id: bound-tightened
number: 2
group: constraints
impact: breaking
summary: A limit on a number, a length or a count is added or tightened.
reason: >-
  Values outside the new limit are rejected. From Kubernetes 1.30, a stored object can still be updated as long as that
  value stays the same, but it cannot be created again.
remedy: >-
  Keep the old constraint, or put the new one in a new API version.
link: https://kubernetes.io/docs/tasks/extend-kubernetes/custom-resources/custom-resource-definitions/#validation-ratcheting
mirror: bound-loosened
