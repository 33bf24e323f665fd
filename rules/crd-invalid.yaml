id: crd-invalid
number: 12
group: install
level: error
summary: The new chart holds a CRD that the API server would refuse.
reason: >-
  Helm does not validate CRDs when it packages or lints a chart, so nothing fails until a user installs it.
remedy: >-
  Fix the file, and confirm it with `kubectl apply --server-side --dry-run=server -f FILE`.
link: https://kubernetes.io/docs/tasks/extend-kubernetes/custom-resources/custom-resource-definitions/
