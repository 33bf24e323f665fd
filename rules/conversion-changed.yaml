id: conversion-changed
number: 4
group: versions
impact: risky
summary: The conversion webhook is added, removed or changed.
reason: >-
  Every request for a version other than the stored one depends on the webhook. Without one, the server only rewrites
  `apiVersion`.
remedy: >-
  Say in the upgrade note what must be running before the CRD is applied.
link: https://kubernetes.io/docs/tasks/extend-kubernetes/custom-resources/custom-resource-definition-versioning/#webhook-conversion
