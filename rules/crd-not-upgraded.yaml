id: crd-not-upgraded
number: 18
group: upgrade
level: note
summary: A plain upgrade leaves a changed CRD as it was.
reason: >-
  `helm upgrade` ignores `crds/` and install-only hooks. It succeeds, and the API server then drops or refuses the new
  fields. Only `helm install` reads `crds/`: Helm 3 creates the CRDs that are missing, and Helm 4 applies them all at
  every install.
remedy: >-
  Users must apply the CRD before they upgrade; `crdlint notes` writes the command. `crdlint deliver` spares them that.
link: https://helm.sh/docs/chart_best_practices/custom_resource_definitions/
