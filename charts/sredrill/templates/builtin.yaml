{{- $bank := .Files.Get "builtin/bank.yaml" | fromYaml }}
{{- $images := pick (include "sredrill.images" . | fromJson) "bank" "postgres" "valkey" "pullPolicy" }}
{{ mergeOverwrite $bank (dict "spec" (dict "values" (dict "images" $images))) | toYaml }}
{{- range $path, $_ := .Files.Glob "builtin/{scenarios,agents}/**.yaml" }}
---
{{ $.Files.Get $path }}
{{- end }}
---
# No judges: code compares each answer's findings with the key.
apiVersion: sredrill.dev/v1alpha1
kind: JudgePanel
metadata:
  name: default
spec: {}
