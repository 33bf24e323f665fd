id: bound-loosened
number: 1
group: constraints
impact: compatible
summary: A limit on a number, a length or a count is removed or loosened.
reason: >-
  A cluster that keeps the old CRD rejects the new values.
remedy: >-
  The change itself is safe. If the CRD is in `crds/`, tell users to apply it, because `helm upgrade` will not.
link: https://kubernetes.io/docs/tasks/extend-kubernetes/custom-resources/custom-resource-definitions/#validation
mirror: bound-tightened
