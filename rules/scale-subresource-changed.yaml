id: scale-subresource-changed
number: 69
group: other
impact: risky
summary: The scale subresource points at other fields.
reason: >-
  `kubectl scale` and autoscalers now read and write different fields.
remedy: >-
  Name the new fields in the upgrade note.
link: https://kubernetes.io/docs/tasks/extend-kubernetes/custom-resources/custom-resource-definitions/#scale-subresource
