id: storage-version-changed
number: 77
group: versions
impact: risky
summary: A different API version becomes the storage version.
reason: >-
  The new version is added to `status.storedVersions` and stays there, so the server refuses a rollback to a CRD that
  lacks it.
remedy: >-
  Say in the upgrade note how to migrate stored objects, and what a rollback needs.
link: https://kubernetes.io/docs/tasks/extend-kubernetes/custom-resources/custom-resource-definition-versioning/#writing-reading-and-updating-versioned-customresourcedefinition-objects
