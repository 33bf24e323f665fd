id: minor-bump-missing
number: 43
group: release
level: error
summary: The CRD changes need a minor version, and this release is not one.
reason: >-
  A CRD is the chart's API, and a patch release promises that the API has gained nothing. Below 1.0.0 a patch bump counts
  as minor.
remedy: >-
  Run `crdlint fix`, or raise the version in Chart.yaml.
link: https://semver.org/
