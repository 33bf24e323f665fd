id: chart-removed
number: 3
group: release
level: note
summary: A chart has been deleted from the repository.
reason: >-
  Installed releases and their CRDs stay as they are, and get no further upgrade.
remedy: >-
  If the chart has moved, tell its users where, for example in a last release with `deprecated: true` in Chart.yaml.
link: https://helm.sh/docs/topics/charts/#deprecating-a-chart
