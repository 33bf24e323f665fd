id: junctor-changed
number: 37
group: constraints
impact: breaking
summary: "`allOf`, `anyOf`, `oneOf` or `not` changes."
reason: >-
  It is breaking if a value that was valid fails the new combination.
remedy: >-
  Keep the old constraint, or put the new one in a new API version.
link: https://kubernetes.io/docs/tasks/extend-kubernetes/custom-resources/custom-resource-definitions/#validation
