id: crd-keep-missing
number: 14
level: warning
summary: >-
  A templated CRD lacks `helm.sh/resource-policy: keep`.
reason: >-
  An uninstall, a rollback past its first release, or a value that switches it off deletes the CRD and every object of
  its kind.
remedy: >-
  Add the annotation `helm.sh/resource-policy: keep`.
link: https://helm.sh/docs/howto/charts_tips_and_tricks/#tell-helm-not-to-uninstall-a-resource
