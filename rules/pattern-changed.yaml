id: pattern-changed
number: 53
group: constraints
impact: breaking
summary: A pattern changes.
reason: >-
  It is breaking if some string matches the old pattern and not the new one, by Go's syntax for regular expressions.
remedy: >-
  Widen the new pattern until it matches the example string in the report.
link: https://kubernetes.io/docs/tasks/extend-kubernetes/custom-resources/custom-resource-definitions/#validation
