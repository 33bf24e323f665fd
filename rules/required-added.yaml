id: required-added
number: 60
group: constraints
impact: breaking
summary: A field becomes required.
reason: >-
  Objects without it are rejected, unless a default fills it in.
remedy: >-
  Give the field a default, or leave it optional.
link: https://kubernetes.io/docs/tasks/extend-kubernetes/custom-resources/custom-resource-definitions/#validation
mirror: required-removed
