id: printer-column-removed
number: 58
group: other
impact: risky
summary: "`kubectl get` loses a column."
reason: >-
  Scripts that read the table may break.
remedy: >-
  Keep the column, or mention it in the upgrade note.
link: https://kubernetes.io/docs/tasks/extend-kubernetes/custom-resources/custom-resource-definitions/#additional-printer-columns
mirror: printer-column-added
