id: default-removed
number: 26
group: fields
impact: risky
summary: A field loses its default.
reason: >-
  New objects that leave the field out no longer get it. If it is required, they are rejected.
remedy: >-
  Keep the default, or tell users to set the field.
link: https://kubernetes.io/docs/tasks/extend-kubernetes/custom-resources/custom-resource-definitions/#defaulting
mirror: default-added
