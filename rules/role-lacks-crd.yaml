id: role-lacks-crd
number: 150
group: install
level: warning
summary: An RBAC role lists every kind of the chart's API group except a new one.
reason: >-
  An operator fails to start if it watches a kind that it is not allowed to list.
remedy: >-
  Add the new resource to the role, unless the omission is deliberate.
