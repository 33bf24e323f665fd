id: description-changed
number: 27
impact: cosmetic
summary: A description changes.
reason: >-
  Only `kubectl explain` and the OpenAPI document show it.
remedy: >-
  Nothing, unless it changes with every release: then leave the version out of it.
