id: crd-refused
number: 98
level: error
summary: In a dry run, the API server refuses a CRD of the new chart.
reason: >-
  The answer depends on the server's version, its admission policies and the CRD that it holds. A placeholder
  `caBundle` is refused over a valid one, and so is a `caBundle` that outlives its webhook.
remedy: >-
  Read the server's message. The script of `preflight --format script` gets past a `caBundle` that is left over.
