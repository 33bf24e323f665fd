id: resource-uses-new-field
number: 64
group: upgrade
level: warning
summary: A template holds an object that only the new CRD accepts or keeps.
reason: >-
  The object is sent while the cluster still has the old CRD. With Helm 3 the server drops the unknown field, and a
  later upgrade does not send it again. Helm 4 fails.
remedy: >-
  Users must apply the CRD before they upgrade; `crdlint notes` writes the command.
link: https://helm.sh/docs/chart_best_practices/custom_resource_definitions/
