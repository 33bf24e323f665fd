id: additional-properties-changed
number: 0
group: fields
impact: breaking
summary: >-
  `additionalProperties` is added or removed, or changes between a boolean and a schema.
reason: >-
  It is breaking if keys or values that were stored are now pruned or rejected.
remedy: >-
  Keep the old constraint, or put the new one in a new API version.
link: https://kubernetes.io/docs/tasks/extend-kubernetes/custom-resources/custom-resource-definitions/#specifying-a-structural-schema
