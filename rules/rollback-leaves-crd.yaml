id: rollback-leaves-crd
number: 67
group: upgrade
level: note
summary: A rollback does not restore a CRD that users applied by hand.
reason: >-
  Helm rolls back only what the release's manifest lists. A CRD that accepts more than the old one is harmless, and
  restoring the old one drops what users wrote into the new fields.
remedy: >-
  `crdlint plan --rollback` prints a script that rolls back safely.
