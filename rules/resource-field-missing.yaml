id: resource-field-missing
number: 215
group: cluster
level: warning
summary: A custom resource in the cluster lacks a field that its release sets.
reason: >-
  The API server drops a field that the CRD does not know. With client-side apply, Helm sends a custom resource only the
  fields that changed since the last revision, so the field stays missing after the CRD is applied.
remedy: >-
  Upgrade with the script of `crdlint preflight --format script`, which sends the field again.
link: https://helm.sh/docs/chart_best_practices/custom_resource_definitions/
