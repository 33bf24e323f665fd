id: version-added
number: 87
group: versions
impact: compatible
summary: An API version is added.
reason: >-
  Clients of the other versions are not affected. kubectl switches to the new version if it has a higher priority, as v1
  has over v1beta1.
remedy: >-
  The change itself is safe. If the CRD is in `crds/`, tell users to apply it, because `helm upgrade` will not.
link: https://kubernetes.io/docs/tasks/extend-kubernetes/custom-resources/custom-resource-definition-versioning/#version-priority
mirror: version-removed
