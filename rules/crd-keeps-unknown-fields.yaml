id: crd-keeps-unknown-fields
number: 144
group: install
level: warning
summary: >-
  A CRD moves from v1beta1 to v1, but keeps `preserveUnknownFields: true` in the cluster.
reason: >-
  That was the default in v1beta1, and an upgrade does not remove a key that was never in the chart. While it is set,
  the server prunes nothing and refuses a schema that has defaults.
remedy: >-
  Write `preserveUnknownFields: false` under `spec` in this release.
