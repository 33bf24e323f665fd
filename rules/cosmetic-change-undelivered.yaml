id: cosmetic-change-undelivered
number: 6
level: warning
summary: Only the words of a CRD changed, and Helm will not deliver them.
reason: >-
  Nothing breaks, but `kubectl explain` keeps showing the old text on clusters that upgrade.
remedy: >-
  Nothing is needed. The next release that has users apply the CRDs brings the text along.
link: https://helm.sh/docs/chart_best_practices/custom_resource_definitions/
