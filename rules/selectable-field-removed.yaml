id: selectable-field-removed
number: 74
group: other
impact: breaking
summary: A field can no longer be used in field selectors.
reason: >-
  A list or watch that selects by it gets 400.
remedy: >-
  Keep it in `selectableFields`.
link: https://kubernetes.io/docs/tasks/extend-kubernetes/custom-resources/custom-resource-definitions/#field-selectors
mirror: selectable-field-added
