id: crd-deleted
number: 10
level: warning
summary: A plain upgrade deletes a CRD, and with it every object of its kind.
reason: >-
  Helm deletes whatever the last release rendered and this one does not: a template that is removed, switched off or
  moved to `crds/`. It reads `keep` from the cluster, so adding it in the same release is too late. Helm exits 0.
remedy: >-
  First release the CRD with `helm.sh/resource-policy: keep`, or have users annotate it before they upgrade.
link: https://helm.sh/docs/howto/charts_tips_and_tricks/#tell-helm-not-to-uninstall-a-resource
