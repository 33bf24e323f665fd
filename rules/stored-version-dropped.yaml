id: stored-version-dropped
number: 78
group: upgrade
level: warning
summary: A CRD drops a version that clusters may have stored objects in.
reason: >-
  `status.storedVersions` lists every version that was ever the storage version, and the server never removes one by
  itself. It refuses a CRD that lacks a listed version. Editing the list without first rewriting the objects makes them
  unreadable.
remedy: >-
  Keep the version with `served: false`, or have users migrate their objects; `crdlint plan` writes the steps.
link: https://kubernetes.io/docs/tasks/extend-kubernetes/custom-resources/custom-resource-definition-versioning/
