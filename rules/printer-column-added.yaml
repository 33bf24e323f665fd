id: printer-column-added
number: 56
group: other
impact: compatible
summary: "`kubectl get` shows one more column."
reason: >-
  No object is affected.
remedy: >-
  The change itself is safe. If the CRD is in `crds/`, tell users to apply it, because `helm upgrade` will not.
link: https://kubernetes.io/docs/tasks/extend-kubernetes/custom-resources/custom-resource-definitions/#additional-printer-columns
mirror: printer-column-removed
