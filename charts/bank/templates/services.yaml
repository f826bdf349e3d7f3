{{- $workloads := list }}
{{- range $role, $own := ternary .Values.services (omit .Values.services "backoffice") .Values.backOffice }}
{{- $workloads = append $workloads (mergeOverwrite (deepCopy $.Values.defaults) (deepCopy $own) (dict "role" $role)) }}
{{- end }}
{{- range $extra := .Values.extraServices }}
{{- $base := get $.Values.services $extra.role | required "an entry of extraServices needs the role of a service" }}
{{- $workloads = append $workloads (mergeOverwrite (deepCopy $.Values.defaults) (deepCopy $base) (dict "service" (dict "enabled" false)) (deepCopy $extra)) }}
{{- end }}

{{- range $s := $workloads }}
{{- $_ := set $s "containerPort" ($s.containerPort | default $s.port) }}
{{- $context := dict "root" $ "s" $s }}
{{- $isStore := has $s.role (list "database" "cache") }}
---
apiVersion: v1
{{- if $isStore }}
{{- range list $s.startupProbe $s.readinessProbe $s.livenessProbe }}
{{- if not (or .exec .tcpSocket) }}{{ $_ := set . "tcpSocket" (dict "port" "main") }}{{ end }}
{{- end }}
kind: Secret
metadata:
  name: {{ $s.name }}-credentials
  namespace: {{ $.Values.namespace }}
data:
  password: {{ $s.password | b64enc | quote }}
  {{- with $s.readonlyPassword }}
  readonly-password: {{ b64enc . | quote }}
  {{- end }}
{{- else }}
kind: ConfigMap
metadata:
  name: {{ $s.name }}-config
  namespace: {{ $.Values.namespace }}
  labels: {{- include "bank.labels" $s | nindent 4 }}
data: {{- include "bank.config" $context | trim | nindent 2 }}
{{- end }}
---
{{- $kind := include (printf "bank.kind.%s" (ternary $s.role "service" $isStore)) $context | fromYaml }}
{{- with $kind.Error }}{{ fail (printf "services.%s: %s" $s.role .) }}{{ end }}
{{- include "bank.deployment" (dict "root" $ "s" $s "kind" $kind) }}
{{- if $s.service.enabled }}
---
apiVersion: v1
kind: Service
metadata:
  name: {{ $s.name }}
  namespace: {{ $.Values.namespace }}
  labels: {{- include "bank.labels" $s | nindent 4 }}
spec:
  selector: {{- $s.service.selector | default (dict "app.kubernetes.io/name" $s.name) | toYaml | nindent 4 }}
  ports:
    - name: main
      port: {{ $s.service.port | default $s.port }}
      targetPort: {{ $s.service.targetPort }}
  {{- with $s.service.spec }}
  {{- toYaml . | nindent 2 }}
  {{- end }}
{{- end }}
{{- end }}
