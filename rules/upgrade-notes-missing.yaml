id: upgrade-notes-missing
number: 83
level: error
summary: This version has no note that tells users what to do about its CRD changes.
reason: >-
  Helm says nothing when it leaves a CRD behind, so the note is the only warning that users get. It has to be for this
  version, speak of CRDs and, where users must act, give or link to a command for every affected CRD.
remedy: >-
  Run `crdlint fix`, or publish what `crdlint notes` prints.
link: https://helm.sh/docs/chart_best_practices/custom_resource_definitions/
