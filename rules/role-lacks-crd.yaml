id: role-lacks-crd
number: 150
level: warning
summary: A role lists every kind of the chart's API group but a new one.
reason: >-
  An operator that watches a kind which it may not list does not start.
remedy: >-
  Add the new resource to the role, unless its holders are meant to go without.
