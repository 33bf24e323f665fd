id: version-removed
number: 91
impact: breaking
summary: An API version is removed.
reason: >-
  Its clients get 404. The server refuses the update while `status.storedVersions` lists the version, which a file
  cannot show.
remedy: >-
  Set `served: false` instead, or have users migrate their objects and shorten `status.storedVersions` first.
link: https://kubernetes.io/docs/tasks/extend-kubernetes/custom-resources/custom-resource-definition-versioning/#version-removal
mirror: version-added
