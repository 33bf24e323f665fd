id: resource-needs-new-crd
number: 62
group: upgrade
level: warning
summary: A template holds an object of a kind or version that the cluster does not have yet.
reason: >-
  Helm maps every object to an API before it changes anything, so it fails with "no matches for kind", even where the
  CRD is a template of the same release.
remedy: >-
  Have users apply the CRD first; `crdlint notes` writes the command. A CRD with objects in its own chart belongs in crds/.
link: https://helm.sh/docs/chart_best_practices/custom_resource_definitions/
