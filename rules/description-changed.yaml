id: description-changed
number: 27
group: other
impact: cosmetic
summary: A description changes.
reason: >-
  Only `kubectl explain` and the OpenAPI document show it.
remedy: >-
  Nothing. If it holds the chart's version, and so changes with every release, take the version out.
