id: webhook-blocks-object
number: 220
group: install
level: warning
summary: An admission webhook of the chart is asked about one of the chart's own objects, before any pod can answer.
reason: >-
  Helm 4 creates webhook configurations before custom resources. Helm 3 orders both by the name of their kind.
remedy: >-
  Make the object a post-install hook and have users pass --wait, or exempt it with an `objectSelector`.
