id: cosmetic-change-undelivered
number: 6
group: upgrade
level: note
summary: A CRD only changed its wording or spelled out a default, and `helm upgrade` will not update it.
reason: >-
  Nothing breaks, but `kubectl explain` keeps showing the old text on clusters that upgrade.
remedy: >-
  No action is needed. Clusters get the new text the next time that users apply the CRDs.
link: https://helm.sh/docs/chart_best_practices/custom_resource_definitions/
