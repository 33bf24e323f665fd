id: cel-unchecked
number: 121
group: install
level: warning
summary: A CEL rule could not be checked for its types or its cost.
reason: >-
  The rule is too long or too deeply nested for crdlint, or names a protobuf type. The API server may still refuse it.
remedy: >-
  Try the CRD with `kubectl apply --server-side --dry-run=server -f FILE`, or split the rule.
link: https://kubernetes.io/docs/tasks/extend-kubernetes/custom-resources/custom-resource-definitions/#resource-use-by-validation-functions
