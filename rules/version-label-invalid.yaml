id: version-label-invalid
number: 223
group: install
level: warning
summary: A label holds the chart's version as it is, which Flux makes invalid.
reason: >-
  Flux adds `+` and a digest to the version of a chart from an OCI registry, and a label cannot hold `+`.
remedy: >-
  Pipe the version through `replace "+" "_" | trunc 63`.
link: https://fluxcd.io/flux/components/helm/helmreleases/#chart-reference
