id: crd-keep-removed
number: 15
group: upgrade
level: warning
summary: >-
  A templated CRD loses `helm.sh/resource-policy: keep`.
reason: >-
  The upgrade removes the annotation from the cluster, and users who relied on it lose their objects at the next
  uninstall.
remedy: >-
  Put the annotation back.
link: https://helm.sh/docs/howto/charts_tips_and_tricks/#tell-helm-not-to-uninstall-a-resource
