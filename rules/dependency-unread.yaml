id: dependency-unread
number: 171
group: release
level: warning
summary: A dependency was added, removed or moved to another version, and its CRDs were not checked.
reason: >-
  A subchart's CRDs are part of the release. They may have changed or gone, and crdlint cannot tell without its files.
remedy: >-
  Run with --fetch-dependencies. If the dependency never has CRDs, add an ignore for this rule with the dependency's
  name as `crd`.
link: https://helm.sh/docs/topics/charts/#chart-dependencies
