id: note-command-fails
number: 200
level: warning
summary: A command in the upgrade note fails for users, or misses a CRD.
reason: >-
  Helm owns the versions of a CRD that it installed, client-side apply cannot take a large CRD, and a kustomization
  applies only the files that it lists.
remedy: >-
  Use `kubectl apply --server-side --force-conflicts --field-manager=helm` on every changed CRD, as `crdlint notes` does.
