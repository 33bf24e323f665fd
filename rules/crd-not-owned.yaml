id: crd-not-owned
number: 17
group: upgrade
level: warning
summary: A CRD moves into `templates/`, but the one in the cluster does not belong to the release.
reason: >-
  Helm refuses to take over a resource that lacks its ownership label and annotations, and CRDs from `crds/` or hooks
  lack them. From Helm 3.17, `--take-ownership` adopts and updates a CRD. That flag does not solve it for custom
  resources: on upgrade Helm 3 leaves them unchanged, and Helm 4 fails on differing fields without `--force-conflicts`.
remedy: >-
  Users must label the CRD `app.kubernetes.io/managed-by=Helm` and annotate it with `meta.helm.sh/release-name` and
  `meta.helm.sh/release-namespace`, or pass `--take-ownership` (Helm 3.17 and later; for CRDs, not for custom
  resources).
link: https://helm.sh/docs/chart_best_practices/custom_resource_definitions/
