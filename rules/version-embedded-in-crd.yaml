id: version-embedded-in-crd
number: 89
level: warning
summary: CRDs hold the chart's or the app's version, so they change with every release.
reason: >-
  Helm does not deliver the change, so the version in a cluster's CRDs misleads, and real changes hide among the noise.
remedy: >-
  Leave the version out of descriptions, links and labels.
