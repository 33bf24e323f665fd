id: list-type-changed
number: 39
group: fields
impact: risky
summary: >-
  `x-kubernetes-list-type` or `x-kubernetes-list-map-keys` changes.
reason: >-
  Server-side apply merges the list differently. It is breaking if items that were allowed now count as duplicates.
remedy: >-
  Keep the list type, or have users remove duplicates first.
link: https://kubernetes.io/docs/reference/using-api/server-side-apply/#merge-strategy
