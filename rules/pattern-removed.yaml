id: pattern-removed
number: 54
group: constraints
impact: compatible
summary: A string loses its pattern.
reason: >-
  Every string that was valid still is.
remedy: >-
  The change itself is safe. If the CRD is in `crds/`, tell users to apply it, because `helm upgrade` will not.
link: https://kubernetes.io/docs/tasks/extend-kubernetes/custom-resources/custom-resource-definitions/#validation
mirror: pattern-added
