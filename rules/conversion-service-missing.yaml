id: conversion-service-missing
number: 145
group: install
level: warning
summary: A conversion webhook names a Service or a port that the chart does not have.
reason: >-
  Unless something else creates it, every request that needs a conversion fails.
remedy: >-
  Point `spec.conversion.webhook.clientConfig.service` at the chart's Service.
