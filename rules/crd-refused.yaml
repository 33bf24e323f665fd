id: crd-refused
number: 98
group: cluster
level: error
summary: In a dry run, the API server refuses a CRD of the new chart.
reason: >-
  The answer depends on the server's version, its admission policies and the CRD that it already has. For example, it
  refuses to replace a valid `caBundle` with a placeholder, and refuses a `caBundle` that remains after its webhook is
  removed.
remedy: >-
  Read the server's message. If the cause is a leftover `caBundle`, the script from `preflight --format script` removes
  it.
