id: crd-keep-conditional
number: 13
group: upgrade
level: warning
summary: >-
  A CRD leaves the release, and a value could turn off its `helm.sh/resource-policy: keep`.
reason: >-
  Helm reads `helm.sh/resource-policy` from the live CRD. A user who switched the annotation off, perhaps so that an
  uninstall would clean up, loses the CRD and all its objects on this upgrade.
remedy: >-
  Tell those users to annotate the CRD before they upgrade; `crdlint notes` and `crdlint plan` write the step.
link: https://helm.sh/docs/howto/charts_tips_and_tricks/#tell-helm-not-to-uninstall-a-resource
