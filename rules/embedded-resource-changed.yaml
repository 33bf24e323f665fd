id: embedded-resource-changed
number: 28
group: fields
impact: breaking
summary: A field becomes an embedded resource, or stops being one.
reason: >-
  An embedded resource must have `apiVersion` and `kind`, and keeps them and `metadata` without declaring them.
remedy: >-
  Keep the old constraint, or put the new one in a new API version.
link: https://kubernetes.io/docs/tasks/extend-kubernetes/custom-resources/custom-resource-definitions/#rawextension
