id: crd-behind
number: 9
group: cluster
level: warning
summary: A CRD in the cluster is older than the chart that is installed.
reason: >-
  `helm upgrade` does not update the CRDs in `crds/`, so the cluster has been dropping the fields that were added since
  the CRD was last applied.
remedy: >-
  Apply the new chart's CRDs, and then re-apply the objects that use the newer fields.
link: https://helm.sh/docs/chart_best_practices/custom_resource_definitions/
