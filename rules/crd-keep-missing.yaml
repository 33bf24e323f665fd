id: crd-keep-missing
number: 14
group: upgrade
level: warning
summary: >-
  A templated CRD lacks `helm.sh/resource-policy: keep`.
reason: >-
  Helm deletes the CRD and every object of its kind on an uninstall, on a rollback to a release without it, or when a
  value disables it.
remedy: >-
  Add the annotation `helm.sh/resource-policy: keep`.
link: https://helm.sh/docs/howto/charts_tips_and_tricks/#tell-helm-not-to-uninstall-a-resource
