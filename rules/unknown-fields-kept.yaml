id: unknown-fields-kept
number: 81
group: fields
impact: compatible
summary: An object starts to keep undeclared fields, as with `x-kubernetes-preserve-unknown-fields`.
reason: >-
  Every value that was stored before is still stored.
remedy: >-
  The change itself is safe. If the CRD is in `crds/`, tell users to apply it, because `helm upgrade` will not.
link: https://kubernetes.io/docs/tasks/extend-kubernetes/custom-resources/custom-resource-definitions/#controlling-pruning
mirror: unknown-fields-pruned
