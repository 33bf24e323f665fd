id: plain-upgrade-unsafe
number: 55
group: cluster
level: error
summary: In this cluster, `helm upgrade` alone fails, deletes data or leaves a CRD old.
reason: >-
  The outcome depends on what the cluster holds, which the chart's release notes cannot know.
remedy: >-
  Run this command again with `--format script=upgrade.sh`, and upgrade with that script.
link: https://helm.sh/docs/chart_best_practices/custom_resource_definitions/
