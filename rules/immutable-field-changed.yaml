id: immutable-field-changed
number: 36
group: upgrade
level: warning
summary: A field changes that the API server refuses to update.
reason: >-
  Selectors, `volumeClaimTemplates`, `serviceName`, `roleRef`, `clusterIP`, a Job's template and some other fields are
  fixed at creation. `--force` replaces with an update, so it fails too.
remedy: >-
  Undo the change, or have users delete the resource once, just before this upgrade; `crdlint plan` writes the step.
