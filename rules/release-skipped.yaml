id: release-skipped
number: 211
group: cluster
level: warning
summary: A version bump skips the releases in which users had to migrate their objects to a newer API version.
reason: >-
  The API server refuses a CRD that drops a version in which objects are stored. Charts serve the old and the new version side by side for some releases, so that users can migrate.
remedy: >-
  Upgrade to the release that the finding names, migrate the objects, and then upgrade the rest of the way.
