id: crd-owned-elsewhere
number: 20
group: cluster
level: warning
summary: A CRD that the chart ships belongs to another release.
reason: >-
  There is one copy for the whole cluster, so each release overwrites what the other wrote, and uninstalling its owner can delete it.
remedy: >-
  Upgrade the CRD through the release that owns it.
link: https://helm.sh/docs/chart_best_practices/custom_resource_definitions/
