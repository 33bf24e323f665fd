id: upgrade-notes-missing
number: 83
group: release
level: error
summary: This version has no note that tells users what to do about its CRD changes.
reason: >-
  Helm prints no warning when it leaves a CRD out of date, so the note is the only one that users get. It must be for
  this version, and speak of CRDs or of what changed in one. If users have to act, it must give or link to a command for
  every affected CRD. A note that does not name a breaking change is a warning.
remedy: >-
  Run `crdlint fix`, or publish what `crdlint notes` prints.
link: https://helm.sh/docs/chart_best_practices/custom_resource_definitions/
