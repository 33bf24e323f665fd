id: rollback-fails
number: 66
group: upgrade
level: note
summary: A plain rollback of this release fails.
reason: >-
  The server refuses a CRD that lacks a stored version. Helm 3 also fails when a resource with `helm.sh/resource-policy:
  keep` returns to the release. A second rollback then succeeds, but leaves behind what the newer release added.
remedy: >-
  `crdlint plan --rollback` prints a script that rolls back safely.
link: https://github.com/helm/helm/issues/8228
