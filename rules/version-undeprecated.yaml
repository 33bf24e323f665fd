id: version-undeprecated
number: 93
group: versions
impact: compatible
summary: A version is no longer deprecated.
reason: >-
  Requests to it stop getting a warning.
remedy: >-
  The change itself is safe. If the CRD is in `crds/`, tell users to apply it, because `helm upgrade` will not.
link: https://kubernetes.io/docs/tasks/extend-kubernetes/custom-resources/custom-resource-definition-versioning/#version-deprecation
mirror: version-deprecated
