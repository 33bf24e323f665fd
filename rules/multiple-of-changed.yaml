id: multiple-of-changed
number: 44
impact: breaking
summary: "`multipleOf` is added, removed or changed."
reason: >-
  Numbers off the new step are rejected. For an integer the server cuts the step to a whole number, so 0.5 rejects all
  of them.
remedy: >-
  Keep the old constraint, or put the new one in a new API version.
link: https://kubernetes.io/docs/tasks/extend-kubernetes/custom-resources/custom-resource-definitions/#validation
