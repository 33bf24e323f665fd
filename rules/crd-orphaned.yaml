id: crd-orphaned
number: 19
level: note
summary: A CRD that the chart no longer installs stays in the cluster.
reason: >-
  Helm never deletes a CRD from `crds/` or one with `helm.sh/resource-policy: keep`. Its objects stay too, maybe with
  no controller to serve them.
remedy: >-
  Tell users to delete it once they no longer need its objects.
link: https://helm.sh/docs/chart_best_practices/custom_resource_definitions/
