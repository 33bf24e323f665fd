id: conversion-ca-missing
number: 221
group: install
level: warning
summary: The CA of a conversion webhook is injected from a Certificate that the chart does not have.
reason: >-
  No CA arrives, so the API server cannot call the webhook, and every request that needs a conversion fails.
remedy: >-
  Give `cert-manager.io/inject-ca-from` the namespace and name of the chart's Certificate.
link: https://cert-manager.io/docs/concepts/ca-injector/
