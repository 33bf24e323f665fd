id: resource-needs-new-crd
number: 62
level: warning
summary: A template holds an object of a kind or version that the cluster does not have yet.
reason: >-
  Helm maps every object to an API before it changes anything, so it fails with "no matches for kind", even where the
  CRD is a template of the same release.
remedy: >-
  Ship the CRD one release before its objects, or have users apply it first; `crdlint plan` writes the steps.
link: https://helm.sh/docs/chart_best_practices/custom_resource_definitions/
