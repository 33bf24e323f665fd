id: version-removed
number: 91
group: versions
impact: breaking
summary: An API version is removed.
reason: >-
  Clients of that version get 404. The server also refuses the new CRD while `status.storedVersions` lists the version,
  which crdlint cannot see in the chart's files.
remedy: >-
  Set `served: false` instead, or have users first migrate their objects and remove the version from
  `status.storedVersions`.
link: https://kubernetes.io/docs/tasks/extend-kubernetes/custom-resources/custom-resource-definition-versioning/#version-removal
mirror: version-added
