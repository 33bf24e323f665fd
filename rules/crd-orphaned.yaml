id: crd-orphaned
number: 19
group: upgrade
level: note
summary: A CRD that the chart no longer installs stays in the cluster.
reason: >-
  Helm never deletes a CRD from `crds/` or one with `helm.sh/resource-policy: keep`. Its objects stay too, maybe with
  no controller to serve them.
remedy: >-
  If nothing in the chart uses it, tell users to delete it once they no longer need its objects. Otherwise tell them
  where to get it.
link: https://helm.sh/docs/chart_best_practices/custom_resource_definitions/
