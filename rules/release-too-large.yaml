id: release-too-large
number: 59
group: upgrade
level: warning
summary: The release is near or past the 1 MiB that Helm can store.
reason: >-
  Helm stores a release, compressed, in one Secret. A file in `crds/` is stored once, a templated CRD twice, and the
  `crds/` of a subchart not at all. The size is an estimate.
remedy: >-
  Move large CRDs to a subchart, and list files that no template reads in `.helmignore`.
