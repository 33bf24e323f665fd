id: objects-hurt
number: 50
level: error
summary: Objects in the cluster would be rejected, changed or deleted.
reason: >-
  The API server accepts a narrower CRD without a look at the objects that it holds. They lose fields at once, and are refused at their next edit.
remedy: >-
  Save the objects and change them to fit the new CRD, at their source too, before you upgrade.
link: https://kubernetes.io/docs/tasks/extend-kubernetes/custom-resources/custom-resource-definitions/
