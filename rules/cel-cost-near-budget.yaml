id: cel-cost-near-budget
number: 120
group: install
level: warning
summary: The estimated cost of a CEL rule, or of all the rules of a version, is 80% of its budget or more.
reason: >-
  The API server refuses a CRD whose rules are over the budget, so one more check or a slightly higher bound can make
  the chart uninstallable.
remedy: >-
  Set or lower `maxItems`, `maxProperties` and `maxLength` on what the rule reads, and on the lists and maps above it.
link: https://kubernetes.io/docs/tasks/extend-kubernetes/custom-resources/custom-resource-definitions/#resource-use-by-validation-functions
