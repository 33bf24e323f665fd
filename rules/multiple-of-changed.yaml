id: multiple-of-changed
number: 44
group: constraints
impact: breaking
summary: "`multipleOf` is added, removed or changed."
reason: >-
  Numbers that are not a multiple of the new value are rejected. On an integer field the server truncates the value, so
  0.5 rejects every number.
remedy: >-
  Keep the old constraint, or put the new one in a new API version.
link: https://kubernetes.io/docs/tasks/extend-kubernetes/custom-resources/custom-resource-definitions/#validation
