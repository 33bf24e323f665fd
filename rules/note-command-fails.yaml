id: note-command-fails
number: 200
group: release
level: warning
summary: A command in the upgrade note fails for users, or misses a CRD.
reason: >-
  Server-side apply conflicts with Helm over a CRD's `versions` unless it is forced. Client-side apply fails on a CRD of
  more than 256 KiB. A kustomization applies only the files that it lists. A command that was copied from the last note
  may still fetch the last release's CRDs.
remedy: >-
  Use `kubectl apply --server-side --force-conflicts --field-manager=helm` on every changed CRD, as `crdlint notes` does.
