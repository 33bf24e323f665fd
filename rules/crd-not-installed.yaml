id: crd-not-installed
number: 16
group: upgrade
level: note
summary: A plain upgrade does not create a new CRD.
reason: >-
  Helm reads `crds/` only when it installs a release. An upgrade skips the folder, even with `--install`. A controller
  that watches the new kind then fails to start.
remedy: >-
  Users must apply the CRD before they upgrade; `crdlint notes` writes the command. `crdlint deliver` spares them that.
link: https://helm.sh/docs/chart_best_practices/custom_resource_definitions/
