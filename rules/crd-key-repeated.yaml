id: crd-key-repeated
number: 222
group: install
level: warning
summary: A mapping of a CRD has a key twice.
reason: >-
  Helm and kubectl take the last of the two and drop the first. kustomize, and so a post-renderer of Flux, refuses the document.
remedy: >-
  Merge the two into one.
