id: pattern-changed
number: 53
impact: breaking
summary: A pattern changes.
reason: >-
  It is breaking if some string matches the old pattern and not the new one, as Go reads them.
remedy: >-
  Widen the new pattern until it takes the string that is shown.
link: https://kubernetes.io/docs/tasks/extend-kubernetes/custom-resources/custom-resource-definitions/#validation
