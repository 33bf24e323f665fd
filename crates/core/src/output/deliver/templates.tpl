{{- /*
Makes the CRDs in files/crds/ part of the release, so that Helm upgrades them. They are read as data, so braces in
their descriptions stay text. Written by `crdlint deliver templates`, format 1.
*/}}
{{- /* Under --reuse-values the value is absent, which means on. */}}
{{- if ne (toString (.Values.crdTemplates | default dict).enabled) "false" }}
{{- range $path, $_ := .Files.Glob "files/crds/**.{yaml,yml,json}" }}
{{- range splitList "\n---" ($.Files.Get $path) }}
{{- $crd := fromYaml . }}
{{- /* A CRD that cannot be read must not drop out of the release. */}}
{{- with $crd.Error }}{{ fail (print $path ": " .) }}{{ end }}
{{- if $crd }}
{{- /* With `keep`, neither an uninstall nor an upgrade deletes a CRD, and its objects with it. */}}
{{- $_ := set $crd.metadata "annotations" (merge (dict "helm.sh/resource-policy" "keep") ($crd.metadata.annotations | default dict)) }}
---
{{ omit $crd "status" | toYaml }}
{{- end }}
{{- end }}
{{- end }}
{{- end }}
