id: crd-upgrade-hook
number: 23
group: upgrade
level: warning
summary: A CRD is an upgrade hook.
reason: >-
  Helm never deletes a CRD hook, whatever its delete policy, so Helm 3 tries to create it again and fails with "already
  exists". Helm 4 applies it.
remedy: >-
  Make it an ordinary template with `helm.sh/resource-policy: keep`. Until then, users of Helm 3 must apply it and
  pass `--no-hooks`, which skips every hook.
link: https://helm.sh/docs/topics/charts_hooks/
