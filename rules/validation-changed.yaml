id: validation-changed
number: 85
group: constraints
impact: breaking
summary: A CEL rule changes.
reason: >-
  It is breaking if an object or an update that was valid fails the new rule.
remedy: >-
  Make the rule hold for the objects that are valid today.
link: https://kubernetes.io/docs/tasks/extend-kubernetes/custom-resources/custom-resource-definitions/#validation-rules
