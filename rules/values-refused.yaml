id: values-refused
number: 99
group: cluster
level: error
summary: The new chart's `values.schema.json` refuses the values of the release.
reason: >-
  Helm validates the values before it renders, and stops with an error. The release's current values may have keys that
  the new chart no longer allows.
remedy: >-
  Correct the value, or remove it with `--set KEY=null`.
link: https://helm.sh/docs/topics/charts/#schema-files
