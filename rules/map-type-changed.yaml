id: map-type-changed
number: 41
group: fields
impact: risky
summary: >-
  `x-kubernetes-map-type` changes between granular and atomic.
reason: >-
  Server-side apply replaces an atomic map whole, and merges a granular one key by key.
remedy: >-
  Mention it in the upgrade note. It affects users who set keys of the same map from several tools.
link: https://kubernetes.io/docs/reference/using-api/server-side-apply/#merge-strategy
