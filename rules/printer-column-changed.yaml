id: printer-column-changed
number: 57
group: other
impact: compatible
summary: A column of `kubectl get` changes its content or its position.
reason: >-
  No object is affected, and the column is still there.
remedy: >-
  The change itself is safe. If the CRD is in `crds/`, tell users to apply it, because `helm upgrade` will not.
link: https://kubernetes.io/docs/tasks/extend-kubernetes/custom-resources/custom-resource-definitions/#additional-printer-columns
