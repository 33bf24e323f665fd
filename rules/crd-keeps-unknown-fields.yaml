id: crd-keeps-unknown-fields
number: 144
level: warning
summary: "A CRD that leaves v1beta1 keeps `preserveUnknownFields: true` in the cluster."
reason: >-
  That was the default of v1beta1, and a patch does not remove a key that no manifest had. With it the server prunes
  nothing, and refuses a schema that has defaults.
remedy: >-
  Write `preserveUnknownFields: false` under `spec` in this release.
