id: metadata-changed
number: 42
impact: cosmetic
summary: A label or an annotation of the CRD changes.
reason: >-
  No object is affected. Helm's own labels and annotations do not count: they belong to the delivery.
remedy: >-
  Nothing, unless it changes with every release: then leave the version out of it.
