id: ignore-unused
number: 35
group: release
level: warning
summary: An ignore or override in the configuration matches nothing.
reason: >-
  It is misspelt, or the change that it was for has been released. Left in place, it may hide a later change.
remedy: >-
  Correct the entry in `.crdlint.yaml`, or remove it.
