id: version-unserved
number: 94
group: versions
impact: breaking
summary: A version stops being served.
reason: >-
  Its clients and manifests get 404.
remedy: >-
  Mark it `deprecated: true` for a release first, and name its successor in the upgrade note.
link: https://kubernetes.io/docs/tasks/extend-kubernetes/custom-resources/custom-resource-definition-versioning/#version-deprecation
mirror: version-served
