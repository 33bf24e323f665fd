id: config-map-too-large
number: 149
group: install
level: warning
summary: A ConfigMap is too large for the server, or a ConfigMap of CRDs is too large for client-side apply.
reason: >-
  A ConfigMap holds at most 1 MiB. Client-side apply copies it into an annotation, and annotations are limited to 256
  KiB.
remedy: >-
  Compress the files, or spread them over several ConfigMaps. For Argo CD, the annotation
  `argocd.argoproj.io/sync-options: ServerSideApply=true` lifts the lower limit.
