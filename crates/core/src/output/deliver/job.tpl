{{- /*
Applies the CRDs in crds/ before an upgrade, which Helm itself never does.
It reads crds/, so it needs no edit when they change. Written by `crdlint deliver job`, format 1.
*/}}
{{- /* Under --reuse-values the values are absent, which means on. */}}
{{- $values := .Values.crdJob | default dict }}
{{- $crds := dict }}
{{- if ne (toString $values.enabled) "false" }}
  {{- range $path, $_ := .Files.Glob "crds/**.{yaml,yml,json}" }}
    {{- range splitList "\n---" ($.Files.Get $path) }}
      {{- $crd := fromYaml . }}
      {{- if eq (toString $crd.kind) "CustomResourceDefinition" }}{{ $_ := set $crds $crd.metadata.name $crd }}{{ end }}
    {{- end }}
  {{- end }}
{{- end }}
{{- if $crds }}
{{- $names := keys $crds | sortAlpha }}
{{- $name := printf "%s-%s-apply-crds" (trunc 25 .Release.Name | trimAll "-.") (trunc 25 .Chart.Name | lower | replace "_" "-" | trimAll "-.") }}
{{- /* Helm writes ordinary templates only after a hook, so all that the Job needs is a hook too, and an earlier one. */}}
{{- $hook := dict "helm.sh/hook" "pre-upgrade" "helm.sh/hook-weight" "-20" "helm.sh/hook-delete-policy" "before-hook-creation,hook-succeeded" }}
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: {{ $name | quote }}
  namespace: {{ .Release.Namespace | quote }}
%LABELS%
  annotations: {{- toYaml $hook | nindent 4 }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: {{ printf "%s-%s" .Release.Namespace $name | quote }}
%LABELS%
  annotations: {{- toYaml $hook | nindent 4 }}
rules:
  - apiGroups: [apiextensions.k8s.io]
    resources: [customresourcedefinitions]
    resourceNames: {{- toYaml $names | nindent 6 }}
    verbs: [get, create, patch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: {{ printf "%s-%s" .Release.Namespace $name | quote }}
%LABELS%
  annotations: {{- toYaml $hook | nindent 4 }}
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: {{ printf "%s-%s" .Release.Namespace $name | quote }}
subjects:
  - kind: ServiceAccount
    name: {{ $name | quote }}
    namespace: {{ .Release.Namespace | quote }}
{{- /* A ConfigMap holds at most 1 MiB, so each CRD has its own. */}}
{{- range $index, $crd := $names }}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ printf "%s-%d" $name $index | quote }}
  namespace: {{ $.Release.Namespace | quote }}
%LABELS%
  annotations:
    {{- toYaml $hook | nindent 4 }}
    argocd.argoproj.io/sync-options: ServerSideApply=true
data:
  crd-{{ $index }}.json: {{ get $crds $crd | toRawJson | toRawJson }}
{{- end }}
---
apiVersion: batch/v1
kind: Job
metadata:
  name: {{ $name | quote }}
  namespace: {{ .Release.Namespace | quote }}
%LABELS%
  annotations: {{- merge (dict "helm.sh/hook-weight" "-10") $hook | toYaml | nindent 4 }}
spec:
  backoffLimit: 2
  template:
    spec:
      restartPolicy: Never
      serviceAccountName: {{ $name | quote }}
      securityContext: {{- $values.podSecurityContext | default (dict "runAsNonRoot" true "runAsUser" 65534) | toYaml | nindent 8 }}
      {{- with pick $values "imagePullSecrets" "nodeSelector" "tolerations" "affinity" }}
      {{- toYaml . | nindent 6 }}
      {{- end }}
      containers:
        - name: kubectl
          {{- $image := $values.image | default dict }}
          image: "{{ $image.repository | default "registry.k8s.io/kubectl" }}:{{ $image.tag | default (regexFind "^v[0-9.]+" .Capabilities.KubeVersion.Version) }}"
          command: [kubectl, apply, --server-side, --force-conflicts, --field-manager=helm, --filename, /crds]
          resources: {{- $values.resources | default dict | toYaml | nindent 12 }}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
            seccompProfile: {type: RuntimeDefault}
          volumeMounts:
            - {name: crds, mountPath: /crds, readOnly: true}
      volumes:
        - name: crds
          projected:
            sources:
              {{- range $index, $_ := $names }}
              - configMap: {name: {{ printf "%s-%d" $name $index | quote }}}
              {{- end }}
{{- end }}
