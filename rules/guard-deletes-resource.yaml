id: guard-deletes-resource
number: 34
level: warning
summary: A guard or hook that is meant to pin a resource deletes it.
reason: >-
  A template behind `.Release.IsInstall`, `lookup` or `.Capabilities` renders nothing on upgrade, and a hook is not
  part of the release. Either way Helm takes the resource for removed, deletes it and exits 0.
remedy: >-
  Render it always, with `helm.sh/resource-policy: keep`; to preserve a value, read it back with `lookup`.
link: https://helm.sh/docs/howto/charts_tips_and_tricks/#tell-helm-not-to-uninstall-a-resource
