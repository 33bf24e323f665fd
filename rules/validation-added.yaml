id: validation-added
number: 84
group: constraints
impact: breaking
summary: A CEL rule is added.
reason: >-
  Objects that fail it are rejected. A rule that reads an absent field, or that uses `oldSelf`, can block every later
  edit.
remedy: >-
  Guard the rule with `has()`, and make it hold for the objects that are valid today.
link: https://kubernetes.io/docs/tasks/extend-kubernetes/custom-resources/custom-resource-definitions/#validation-rules
mirror: validation-removed
