id: nullable-added
number: 48
group: constraints
impact: compatible
summary: A field may be null.
reason: >-
  A null is now stored, where it was dropped, rejected or replaced by the default.
remedy: >-
  The change itself is safe. If the CRD is in `crds/`, tell users to apply it, because `helm upgrade` will not.
link: https://kubernetes.io/docs/tasks/extend-kubernetes/custom-resources/custom-resource-definitions/#defaulting-and-nullable
mirror: nullable-removed
