id: rollback-fails
number: 66
level: note
summary: A plain rollback of this release fails.
reason: >-
  The server refuses a CRD that lacks a stored version. And Helm 3 fails on a kept resource that comes back into the
  release; a second rollback passes, but leaves what only the newer release had.
remedy: >-
  `crdlint plan --rollback` writes the way back.
link: https://github.com/helm/helm/issues/8228
