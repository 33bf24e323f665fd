id: field-added
number: 31
group: fields
impact: compatible
summary: A field is added.
reason: >-
  A cluster that keeps the old CRD drops the field from every write. The change is risky if the field has a default. It
  is breaking if objects could already hold other values under that name, as in a map or with
  `x-kubernetes-preserve-unknown-fields`. `check` counts it as compatible if the default switches nothing on, and if the
  object that keeps unknown fields declares others too.
remedy: >-
  The change itself is safe. If the CRD is in `crds/`, tell users to apply it, because `helm upgrade` will not.
link: https://kubernetes.io/docs/tasks/extend-kubernetes/custom-resources/custom-resource-definitions/#field-pruning
mirror: field-removed
