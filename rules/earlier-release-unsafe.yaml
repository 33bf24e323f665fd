id: earlier-release-unsafe
number: 217
group: upgrade
level: warning
summary: A plain upgrade from an earlier release fails or deletes data, though one from the last release does not.
reason: >-
  Users skip releases. What the releases in between prepared, such as `keep` or a new storage version, never reached their clusters.
remedy: >-
  Tell those users which release to stop at, or which step to add; `crdlint notes` does. If they are no longer supported, set `upgrade-from` in .crdlint.yaml.
