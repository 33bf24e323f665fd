id: crd-deleted
number: 10
level: warning
summary: A plain upgrade deletes a CRD, and with it every object of its kind.
reason: >-
  Helm deletes whatever the last release rendered and this one does not, such as a template that is removed, disabled or
  moved to `crds/`, and then exits 0. It reads `helm.sh/resource-policy: keep` from the live CRD, so adding the
  annotation in the same release is too late.
remedy: >-
  First release the CRD with `helm.sh/resource-policy: keep`, or have users annotate it before they upgrade.
link: https://helm.sh/docs/howto/charts_tips_and_tricks/#tell-helm-not-to-uninstall-a-resource
