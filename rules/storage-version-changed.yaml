id: storage-version-changed
number: 77
impact: risky
summary: Objects are stored in another version.
reason: >-
  The new version joins `status.storedVersions` for good, so the server refuses to go back to a CRD that lacks it.
remedy: >-
  Say in the upgrade note how to migrate stored objects, and what a rollback needs.
link: https://kubernetes.io/docs/tasks/extend-kubernetes/custom-resources/custom-resource-definition-versioning/#writing-reading-and-updating-versioned-customresourcedefinition-objects
