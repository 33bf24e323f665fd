id: chart-removed
number: 3
level: note
summary: A chart that the base has is gone from the repository.
reason: >-
  Installed releases and their CRDs stay as they are, and get no further upgrade.
remedy: >-
  If the chart lives on elsewhere, tell its users where. A last release with `deprecated: true` in Chart.yaml does that.
link: https://helm.sh/docs/topics/charts/#deprecating-a-chart
