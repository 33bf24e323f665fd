id: name-removed
number: 47
group: versions
impact: risky
summary: A short name or a category is removed.
reason: >-
  Scripts that use the name with kubectl fail, or no longer list the resource.
remedy: >-
  Keep the old name beside the new one.
link: https://kubernetes.io/docs/tasks/extend-kubernetes/custom-resources/custom-resource-definitions/#categories
mirror: name-added
