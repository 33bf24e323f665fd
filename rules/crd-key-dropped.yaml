id: crd-key-dropped
number: 143
group: install
level: warning
summary: The server does not store a key of the CRD.
reason: >-
  The server omits some false, zero and empty values when it stores a CRD. A tool that compares the chart with the
  cluster, as Argo CD does, may then show the CRD as out of sync forever.
remedy: >-
  Remove the key; the CRD means the same without it. After a move from v1beta1, keep `preserveUnknownFields: false`
  until your users have applied it once.
