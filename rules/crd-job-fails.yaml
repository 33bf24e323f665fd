id: crd-job-fails
number: 148
group: install
level: warning
summary: The Job that applies the CRDs will fail.
reason: >-
  Helm owns the fields of the CRDs that it installed, so a server-side apply that changes them conflicts. A
  client-side apply fails on a CRD of more than 256 KiB. Any write fails unless the Job's account has the right.
remedy: >-
  Run `kubectl apply --server-side --force-conflicts` in the Job.
