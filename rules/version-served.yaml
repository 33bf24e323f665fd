id: version-served
number: 92
group: versions
impact: compatible
summary: A version starts to be served.
reason: >-
  Clients of the other versions are not affected.
remedy: >-
  The change itself is safe. If the CRD is in `crds/`, tell users to apply it, because `helm upgrade` will not.
link: https://kubernetes.io/docs/tasks/extend-kubernetes/custom-resources/custom-resource-definition-versioning/
mirror: version-unserved
