id: conversion-ca-placeholder
number: 146
group: install
level: warning
summary: The `caBundle` of a conversion webhook is a placeholder.
reason: >-
  After an injector such as cert-manager has written a certificate there, upgrades fail. With Helm 3 the server refuses
  the placeholder, and Helm 4 reports a conflict with the injector.
remedy: >-
  Leave `caBundle` out, and let the injector add it.
