id: stored-version-old
number: 213
group: cluster
level: warning
summary: >-
  `status.storedVersions` of a CRD lists a version that is no longer the storage version.
reason: >-
  Objects stay in the version that they were last written in. As long as the list names a version, the API server refuses a CRD without it, so a later upgrade fails.
remedy: >-
  Rewrite each object, for example with an empty patch, and then set `status.storedVersions` to the storage version
  alone.
