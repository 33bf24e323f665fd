id: type-changed
number: 79
group: fields
impact: breaking
summary: A field changes its type.
reason: >-
  Values of the old type are rejected, unless the new type includes them. Server-side apply fails on objects that hold
  one.
remedy: >-
  Add a field with the new type, and deprecate the old one.
link: https://kubernetes.io/docs/tasks/extend-kubernetes/custom-resources/custom-resource-definitions/#specifying-a-structural-schema
