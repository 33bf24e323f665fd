id: objects-hurt
number: 50
group: cluster
level: error
summary: Objects in the cluster would be rejected, changed or deleted.
reason: >-
  The API server accepts a stricter CRD without checking the objects that it already stores. They lose removed fields at
  once, and can be refused at their next update.
remedy: >-
  Before you upgrade, back up the objects and change them to fit the new CRD. Change the manifests that they come from
  too.
link: https://kubernetes.io/docs/tasks/extend-kubernetes/custom-resources/custom-resource-definitions/
