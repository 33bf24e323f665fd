id: unknown-fields-kept
number: 81
impact: compatible
summary: An object starts to keep fields that it does not declare.
reason: >-
  Everything that was stored still is.
remedy: >-
  Nothing in the CRD needs mending. Make sure that the upgrade delivers it.
link: https://kubernetes.io/docs/tasks/extend-kubernetes/custom-resources/custom-resource-definitions/#controlling-pruning
mirror: unknown-fields-pruned
