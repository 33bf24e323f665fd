id: format-changed
number: 33
group: constraints
impact: breaking
summary: A format is added, removed or changed.
reason: >-
  The server validates some formats and ignores the rest. It enforces `int32` and `float` from Kubernetes 1.36.
remedy: >-
  Keep the old constraint, or put the new one in a new API version.
link: https://kubernetes.io/docs/tasks/extend-kubernetes/custom-resources/custom-resource-definitions/#validation
