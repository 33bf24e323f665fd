id: conversion-loses-field
number: 5
group: versions
impact: breaking
summary: A field is lost between two versions that no webhook converts.
reason: >-
  The server prunes an object by the schema of the storage version, and kubectl edits it through the preferred
  version. A field that either lacks is dropped, also when stored objects move to a new storage version.
remedy: >-
  Declare the field in every version, or add a conversion webhook.
link: https://kubernetes.io/docs/tasks/extend-kubernetes/custom-resources/custom-resource-definition-versioning/
