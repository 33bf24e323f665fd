id: crd-immutable-field
number: 11
group: upgrade
level: warning
summary: The scope or kind of a CRD changes.
reason: >-
  The API server refuses both once a CRD is established. The only way through is to delete the CRD, and all its
  objects with it.
remedy: >-
  Ship a second CRD under another name, and let users move their objects.
