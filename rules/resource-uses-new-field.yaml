id: resource-uses-new-field
number: 64
level: warning
summary: A template holds an object that only the new CRD accepts or keeps.
reason: >-
  The object meets the CRD that the cluster has. Helm 3 lets the server drop an unknown field, and does not send it
  again on a later upgrade. Helm 4 fails.
remedy: >-
  Users must apply the CRD before they upgrade; `crdlint notes` writes the command.
link: https://helm.sh/docs/chart_best_practices/custom_resource_definitions/
