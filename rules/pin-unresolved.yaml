id: pin-unresolved
number: 210
group: cluster
level: warning
summary: The repository does not give an exact chart version that `review` can download.
reason: >-
  A version range, a variable, a template or a generator decides the version later, or the chart is not published, so there are no two charts to compare. Where such a version changes, `review` ends with exit code 2, unless the configuration gives this rule a level.
remedy: >-
  Pin an exact version, or compare the two releases yourself with `crdlint diff OLD NEW --objects .`.
