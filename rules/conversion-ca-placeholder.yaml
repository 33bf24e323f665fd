id: conversion-ca-placeholder
number: 146
level: warning
summary: The `caBundle` of a conversion webhook is a placeholder.
reason: >-
  Once an injector has written a certificate there, the server refuses the placeholder from Helm 3, and Helm 4 meets a
  conflict with the injector.
remedy: >-
  Leave `caBundle` out, and let the injector add it.
