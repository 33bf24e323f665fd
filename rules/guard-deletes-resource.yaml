id: guard-deletes-resource
number: 34
group: upgrade
level: warning
summary: A condition or hook that is meant to create a resource only once makes an upgrade delete it.
reason: >-
  A template behind `.Release.IsInstall`, `lookup` or `.Capabilities` renders nothing on upgrade, and a hook is not part
  of the release. Either way Helm treats the resource as removed, deletes it and exits 0.
remedy: >-
  Always render it, with `helm.sh/resource-policy: keep`. To preserve a generated value, read it back with `lookup`.
link: https://helm.sh/docs/howto/charts_tips_and_tricks/#tell-helm-not-to-uninstall-a-resource
