id: crd-field-conflict
number: 97
group: cluster
level: error
summary: Another field manager owns a part of a CRD that Helm 4 would change.
reason: >-
  Helm 4 applies CRDs server-side and does not force conflicts. After a `kubectl apply`, a patch, an operator or
  Helm 3 has written the same field, its upgrade or install fails. `preflight` finds this with a dry run.
remedy: >-
  Use the script of `preflight --format script`, which gives those fields back to Helm.
link: https://kubernetes.io/docs/reference/using-api/server-side-apply/#conflicts
