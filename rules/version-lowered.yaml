id: version-lowered
number: 90
group: release
level: error
summary: The chart's version is lower than the one that it is compared with.
reason: >-
  Helm and update bots pick the highest version, so users would not be offered this one.
remedy: >-
  Raise the version in Chart.yaml. For a backport, compare with the last release of its own series.
