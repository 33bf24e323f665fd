id: required-removed
number: 61
group: constraints
impact: compatible
summary: A field is no longer required.
reason: >-
  Every object that was valid still is.
remedy: >-
  The change itself is safe. If the CRD is in `crds/`, tell users to apply it, because `helm upgrade` will not.
link: https://kubernetes.io/docs/tasks/extend-kubernetes/custom-resources/custom-resource-definitions/#validation
mirror: required-added
