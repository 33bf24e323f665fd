id: crd-file-unread
number: 216
group: release
level: warning
summary: A file of the chart changed and looks like part of a CRD, but reached no comparison.
reason: >-
  The file has a schema or a CRD in it, and no CRD that crdlint found in the chart comes from it. If something applies
  it, such as the operator or a script, its changes reach users unjudged.
remedy: >-
  If values switch it on, give them with -f, --set or a profile. If something else applies it, name it in `crd-sources`
  in .crdlint.yaml. If nothing does, add an ignore for this rule with the file's name as `crd`.
link: https://helm.sh/docs/chart_best_practices/custom_resource_definitions/
