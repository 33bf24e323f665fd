id: metadata-changed
number: 42
group: other
impact: cosmetic
summary: A label or an annotation of the CRD changes.
reason: >-
  No object is affected. The labels and annotations that Helm uses to manage the CRD are not compared.
remedy: >-
  Nothing. If it holds the chart's version, and so changes with every release, take the version out.
