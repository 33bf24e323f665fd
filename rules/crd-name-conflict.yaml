id: crd-name-conflict
number: 142
group: install
level: warning
summary: One of a CRD's names is already in use in its API group.
reason: >-
  The server stores such a CRD, sets NamesAccepted to False, and does not serve the name. A new CRD is not served at
  all.
remedy: >-
  Choose another name, or have users delete the CRD that holds it first.
