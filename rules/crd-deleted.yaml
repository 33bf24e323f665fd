id: crd-deleted
number: 10
group: upgrade
level: warning
summary: A plain upgrade deletes a CRD, and with it every object of its kind.
reason: >-
  Helm deletes whatever the last release rendered and this one does not, such as a template that is removed, disabled or
  moved to `crds/`, and then exits 0. It reads `helm.sh/resource-policy: keep` from the live CRD, so adding the
  annotation in the same release is too late.
remedy: >-
  Have users annotate the CRD with `helm.sh/resource-policy: keep` before they upgrade. Releasing it with that annotation first
  helps only those who do not skip that release.
link: https://helm.sh/docs/howto/charts_tips_and_tricks/#tell-helm-not-to-uninstall-a-resource
