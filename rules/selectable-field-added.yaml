id: selectable-field-added
number: 73
group: other
impact: compatible
summary: A field can be used in field selectors.
reason: >-
  No object is affected.
remedy: >-
  The change itself is safe. If the CRD is in `crds/`, tell users to apply it, because `helm upgrade` will not.
link: https://kubernetes.io/docs/tasks/extend-kubernetes/custom-resources/custom-resource-definitions/#field-selectors
mirror: selectable-field-removed
