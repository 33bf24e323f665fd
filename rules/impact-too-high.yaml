id: impact-too-high
number: 96
group: release
level: error
summary: A change has the impact that `diff --fail-on` names, or a worse one.
reason: >-
  `diff` has no policy of its own. It reports this finding so that every format shows why it exits with 1.
remedy: >-
  Undo the change, or give `--fail-on` a higher impact.
