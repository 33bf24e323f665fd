id: name-added
number: 45
group: versions
impact: compatible
summary: A short name or a category is added.
reason: >-
  kubectl accepts one more name for the resource.
remedy: >-
  The change itself is safe. If the CRD is in `crds/`, tell users to apply it, because `helm upgrade` will not.
link: https://kubernetes.io/docs/tasks/extend-kubernetes/custom-resources/custom-resource-definitions/#categories
mirror: name-removed
