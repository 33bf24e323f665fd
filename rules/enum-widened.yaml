id: enum-widened
number: 30
group: constraints
impact: compatible
summary: An enum is removed, or gains a value.
reason: >-
  A cluster that keeps the old CRD rejects the new values.
remedy: >-
  The change itself is safe. If the CRD is in `crds/`, tell users to apply it, because `helm upgrade` will not.
link: https://kubernetes.io/docs/tasks/extend-kubernetes/custom-resources/custom-resource-definitions/#validation
mirror: enum-narrowed
