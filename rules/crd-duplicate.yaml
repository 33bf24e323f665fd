id: crd-duplicate
number: 141
group: install
level: warning
summary: The chart defines a CRD twice.
reason: >-
  Of two copies in crds/, Helm 3 installs the first and Helm 4 the last. With one in crds/ and one in templates/,
  every install fails.
remedy: >-
  Remove one of the two, or put it behind a value.
