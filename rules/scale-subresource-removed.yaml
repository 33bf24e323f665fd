id: scale-subresource-removed
number: 70
group: other
impact: breaking
summary: The scale subresource is switched off.
reason: >-
  `kubectl scale` and autoscalers get 404.
remedy: >-
  Keep `subresources.scale`.
link: https://kubernetes.io/docs/tasks/extend-kubernetes/custom-resources/custom-resource-definitions/#scale-subresource
mirror: scale-subresource-added
