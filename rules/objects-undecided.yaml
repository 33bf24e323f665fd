id: objects-undecided
number: 51
group: cluster
level: warning
summary: crdlint could not decide whether the new CRD accepts some objects in the cluster.
reason: >-
  The answer depends on a CEL function or a format that crdlint does not implement, or on the version of Kubernetes.
remedy: >-
  Apply the new CRD to a test cluster, and send these objects to it with `kubectl apply --dry-run=server`.
link: https://kubernetes.io/docs/tasks/extend-kubernetes/custom-resources/custom-resource-definitions/
