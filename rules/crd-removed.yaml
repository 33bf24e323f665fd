id: crd-removed
number: 21
group: versions
impact: breaking
summary: The chart no longer ships a CRD.
reason: >-
  New installs lack the kind. If the CRD was a template without `helm.sh/resource-policy: keep`, the upgrade deletes it
  with every object of its kind.
remedy: >-
  Keep shipping the CRD, or annotate it with `helm.sh/resource-policy: keep` one release before you drop it.
link: https://kubernetes.io/docs/tasks/extend-kubernetes/custom-resources/custom-resource-definitions/#delete-a-customresourcedefinition
mirror: crd-added
