id: version-embedded-in-crd
number: 89
group: release
level: note
summary: CRDs contain the chart's or the app's version, so they change with every release.
reason: >-
  `helm upgrade` does not update these CRDs, so the version that a cluster shows is misleading, and real changes are
  hard to spot.
remedy: >-
  Leave the version out of descriptions, links and labels.
