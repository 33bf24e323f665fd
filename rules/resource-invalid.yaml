id: resource-invalid
number: 147
level: warning
summary: One of the chart's objects does not fit the chart's own CRD.
reason: >-
  The server rejects an invalid object. It prunes an undeclared field, which Helm 3 lets pass and Helm 4 fails on.
remedy: >-
  Correct the template, or declare the field in the CRD.
