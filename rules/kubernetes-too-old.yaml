id: kubernetes-too-old
number: 122
group: install
level: warning
summary: The release's CRDs need a newer Kubernetes than its `kubeVersion` or `--kube-version` allows.
reason: >-
  An older API server refuses a CRD whose rules use a newer CEL library, and drops a key that it does not know. Helm
  only stops such an upgrade in advance if `kubeVersion` excludes that server.
remedy: >-
  Raise `kubeVersion` in `Chart.yaml` and say so in the upgrade note, or do without the feature.
link: https://kubernetes.io/docs/reference/using-api/cel/#cel-options-language-features-and-libraries
