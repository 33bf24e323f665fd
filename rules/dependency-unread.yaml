id: dependency-unread
number: 171
level: warning
summary: A dependency was added, dropped or moved to another version, and was not looked into.
reason: >-
  A subchart's CRDs are part of the release. They may have changed or gone, and crdlint cannot tell without its files.
remedy: >-
  Run with --fetch-dependencies. For a dependency that never has CRDs, ignore the rule with its name as `crd`.
link: https://helm.sh/docs/topics/charts/#chart-dependencies
