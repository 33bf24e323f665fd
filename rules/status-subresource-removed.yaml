id: status-subresource-removed
number: 76
group: other
impact: breaking
summary: The status subresource is switched off.
reason: >-
  Writes to `/status` get 404.
remedy: >-
  Keep `subresources.status`.
link: https://kubernetes.io/docs/tasks/extend-kubernetes/custom-resources/custom-resource-definitions/#status-subresource
mirror: status-subresource-added
