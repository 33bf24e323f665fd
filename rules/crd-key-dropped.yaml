id: crd-key-dropped
number: 143
level: warning
summary: The server does not store a key of the CRD.
reason: >-
  It leaves out false, zero and empty values. A deployer that compares the chart with the cluster, as Argo CD does,
  then never finds them equal.
remedy: >-
  Remove the key, which means the same. After a move from v1beta1, keep `preserveUnknownFields: false` until your
  users have applied it once.
