id: crd-handed-over
number: 172
group: upgrade
level: warning
summary: A CRD leaves the chart, and another chart of the repository ships it.
reason: >-
  Users have to install that chart to get further changes of the CRD. If the CRD is a template there, Helm refuses to
  install it until the CRD in the cluster belongs to the new release.
remedy: >-
  Tell users in the upgrade note how to transfer the CRD to the other chart. `crdlint notes` prints the steps.
link: https://helm.sh/docs/chart_best_practices/custom_resource_definitions/#method-2-separate-charts
