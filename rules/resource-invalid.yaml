id: resource-invalid
number: 147
group: install
level: warning
summary: One of the chart's objects does not fit the chart's own CRD.
reason: >-
  The server rejects an invalid object. With an undeclared field, Helm 3 succeeds and the field is dropped, and Helm 4
  fails.
remedy: >-
  Correct the template, or declare the field in the CRD.
