id: crd-behind-source
number: 170
group: release
level: warning
summary: The chart's copy of a CRD differs from the generated one, or is missing.
reason: >-
  The operator is built against the generated CRD. With an older copy, the API server drops the fields that the copy
  lacks, and without one the operator cannot watch its kind. It is a warning where the source has changed since the
  last release, and a note where the two differed already.
remedy: >-
  Copy the generated CRD into the chart. If the chart takes its CRDs from somewhere else, set `crd-sources` in
  .crdlint.yaml to that path, or to `[]`.
link: https://book.kubebuilder.io/reference/generating-crd
