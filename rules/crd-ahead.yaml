id: crd-ahead
number: 8
group: cluster
level: warning
summary: A CRD in the cluster is newer than the one in the new chart.
reason: >-
  Someone applied it by hand or through another chart. Applying this chart's copy would downgrade it, and objects would lose the newer fields.
remedy: >-
  Choose a chart that is at least as new, or keep this release from writing the CRD.
link: https://helm.sh/docs/chart_best_practices/custom_resource_definitions/
