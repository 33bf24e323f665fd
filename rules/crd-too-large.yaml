id: crd-too-large
number: 22
group: upgrade
level: note
summary: A CRD is too large for client-side apply.
reason: >-
  Plain `kubectl apply` copies the CRD into an annotation, and annotations are limited to 262,144 bytes in total.
remedy: >-
  Give users `kubectl apply --server-side --force-conflicts`, as `crdlint notes` does.
