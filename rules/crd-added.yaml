id: crd-added
number: 7
group: versions
impact: compatible
summary: The chart ships a new CRD.
reason: >-
  On upgrade Helm installs a new CRD from `templates/`, but not from `crds/`. Without it, objects of that kind cannot
  be created.
remedy: >-
  If the CRD is in `crds/`, tell users to apply it before they upgrade.
link: https://kubernetes.io/docs/tasks/extend-kubernetes/custom-resources/custom-resource-definitions/
mirror: crd-removed
