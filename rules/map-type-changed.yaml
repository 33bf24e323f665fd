id: map-type-changed
number: 41
impact: risky
summary: A map changes between granular and atomic.
reason: >-
  Server-side apply replaces an atomic map whole, and merges a granular one key by key.
remedy: >-
  Mention it in the upgrade note, for users with several field managers.
link: https://kubernetes.io/docs/reference/using-api/server-side-apply/#merge-strategy
