id: name-changed
number: 46
group: versions
impact: risky
summary: The singular or the list kind changes.
reason: >-
  Scripts that use the old singular fail, and typed clients may not decode the new list kind.
remedy: >-
  Keep the old name. A new singular can be offered as a short name.
link: https://kubernetes.io/docs/tasks/extend-kubernetes/custom-resources/custom-resource-definitions/
