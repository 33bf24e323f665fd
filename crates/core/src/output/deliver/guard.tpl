{{- /*
Refuses an upgrade onto CRDs that are missing or older than those in crds/, which `helm upgrade` never applies.
It reads crds/, so it needs no edit when they change. Written by `crdlint deliver guard`, format 1.
*/}}

{{- /* For the chart's schema and the cluster's, prints "-" where the cluster has less, "+" where more, and "~" where they only differ. */}}
{{- define "%CHART%.crdGuard.compare" }}
  {{- $want := first . | default dict }}
  {{- $have := last . | default dict }}
  {{- if and (kindIs "map" $want) (kindIs "map" $have) (ne (toJson $want) (toJson $have)) }}
    {{- $fields := $have.properties | default dict }}
    {{- range $name, $field := $want.properties }}
      {{- if hasKey $fields $name }}{{ include "%CHART%.crdGuard.compare" (list $field (get $fields $name)) }}{{ else }}-{{ end }}
    {{- end }}
    {{- if gt (len $fields) (len ($want.properties | default dict)) }}+{{ end }}
    {{- if and $want.enum $have.enum }}
      {{- range $want.enum }}{{ if not (has (toString .) (toStrings $have.enum)) }}-{{ end }}{{ end }}
      {{- if gt (len $have.enum) (len $want.enum) }}+{{ end }}
    {{- end }}
    {{- range list "type" "format" "pattern" "enum" "default" "required" "nullable" "minimum" "maximum" "minLength" "maxLength" "minItems" "maxItems" }}
      {{- if ne (get $want . | default "" | toJson) (get $have . | default "" | toJson) }}~{{ end }}
    {{- end }}
    {{- $rules := get $have "x-kubernetes-validations" | toJson }}
    {{- range get $want "x-kubernetes-validations" | default list }}{{ if not (contains (toJson .rule) $rules) }}~{{ end }}{{ end }}
    {{- range list "items" "additionalProperties" }}
      {{- include "%CHART%.crdGuard.compare" (list (get $want .) (get $have .)) }}
    {{- end }}
  {{- end }}
{{- end }}

{{- /* Under --reuse-values the value is absent, which means on. */}}
{{- if and .Release.IsUpgrade (ne (toString (.Values.crdGuard | default dict).enabled) "false") }}
  {{- $behind := list }}
  {{- $hasCluster := false }}
  {{- range $path, $_ := .Files.Glob "crds/**.{yaml,yml,json}" }}
    {{- range splitList "\n---" ($.Files.Get $path) }}
      {{- $crd := fromYaml . }}
      {{- if eq (toString $crd.kind) "CustomResourceDefinition" }}
        {{- $marks := "-" }}
        {{- with lookup "apiextensions.k8s.io/v1" "CustomResourceDefinition" "" $crd.metadata.name }}
          {{- $hasCluster = true }}
          {{- $live := dict }}
          {{- range .spec.versions }}{{ $_ := set $live .name . }}{{ end }}
          {{- $marks = ternary "+" "" (gt (len $live) (len $crd.spec.versions)) }}
          {{- range $want := $crd.spec.versions }}
            {{- with get $live $want.name }}
              {{- $schemas := list (dig "schema" "openAPIV3Schema" dict $want) (dig "schema" "openAPIV3Schema" dict .) }}
              {{- $marks = print $marks (include "%CHART%.crdGuard.compare" $schemas) }}
              {{- if ne (print .served .storage) (print $want.served $want.storage) }}{{ $marks = print $marks "~" }}{{ end }}
            {{- else }}
              {{- $marks = print $marks "-" }}
            {{- end }}
          {{- end }}
        {{- end }}
        {{- /* A CRD that has all that the chart has, and more, is a newer one. */}}
        {{- if or (contains "-" $marks) (and (contains "~" $marks) (not (contains "+" $marks))) }}
          {{- $behind = append $behind $crd.metadata.name }}
        {{- end }}
      {{- end }}
    {{- end }}
  {{- end }}
  {{- /* Without a cluster, as under `helm template`, even the list of all CRDs is absent. */}}
  {{- if and $behind (not $hasCluster) }}
    {{- $hasCluster = hasKey (lookup "apiextensions.k8s.io/v1" "CustomResourceDefinition" "" "") "items" }}
  {{- end }}
  {{- if and $behind $hasCluster }}
    {{- $folder := dir .Template.BasePath }}
    {{- fail (join "\n" (list ""
      (print "These CRDs are missing from the cluster, or older than this chart's: " (uniq $behind | join ", "))
      "Helm does not upgrade CRDs, and has changed nothing. Apply them, and upgrade again:"
      (print "  helm pull CHART --untar --version " (ternary "VERSION" .Chart.Version (contains "/" $folder)))
      (print "  kubectl apply --server-side --force-conflicts --field-manager=helm --recursive -f " $folder "/crds")
      (print "The value crdGuard.enabled=false of the chart " .Chart.Name " skips this check."))) }}
  {{- end }}
{{- end }}
