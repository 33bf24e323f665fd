id: major-bump-missing
number: 40
group: release
level: error
summary: The CRD changes need a major version, and this release is not one.
reason: >-
  People and update bots install a minor or patch release without reading its notes. They then miss a CRD change that
  breaks their objects, or that `helm upgrade` does not apply. Below 1.0.0 a minor bump counts as major.
remedy: >-
  Run `crdlint fix`, or raise the version in Chart.yaml. For a backport, add a waiver to `.crdlint.yaml`.
link: https://helm.sh/docs/chart_best_practices/custom_resource_definitions/
