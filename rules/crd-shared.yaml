id: crd-shared
number: 212
group: cluster
level: warning
summary: >-
  Several Helm releases ship the same CRD.
reason: >-
  A cluster has one copy of a CRD. The release that writes it last decides its schema for all of them, and can downgrade
  it.
remedy: >-
  Let one release ship the CRD, and switch it off in the values of the others. Upgrade that one first.
