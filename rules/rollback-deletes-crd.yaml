id: rollback-deletes-crd
number: 65
group: upgrade
level: note
summary: A rollback deletes a CRD that this release adds to the templates.
reason: >-
  The old release does not list it, so Helm deletes it, and every object of its kind.
remedy: >-
  Add the annotation `helm.sh/resource-policy: keep`.
link: https://helm.sh/docs/howto/charts_tips_and_tricks/#tell-helm-not-to-uninstall-a-resource
