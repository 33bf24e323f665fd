id: crd-not-upgraded
number: 18
level: note
summary: A plain upgrade leaves a changed CRD as it was.
reason: >-
  Helm creates the files in `crds/` at install and never touches them again, and the same holds for install-only
  hooks. The upgrade succeeds, and the API server drops or refuses the new fields.
remedy: >-
  Users must apply the CRD before they upgrade; `crdlint notes` writes the command.
link: https://helm.sh/docs/chart_best_practices/custom_resource_definitions/
