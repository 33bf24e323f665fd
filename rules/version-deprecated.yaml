id: version-deprecated
number: 88
group: versions
impact: risky
summary: A version is deprecated.
reason: >-
  Every request to it gets a warning, which fails `kubectl --warnings-as-errors`.
remedy: >-
  Name its successor in the upgrade note.
link: https://kubernetes.io/docs/tasks/extend-kubernetes/custom-resources/custom-resource-definition-versioning/#version-deprecation
mirror: version-undeprecated
