{{- $outside := .Values.outside }}
{{- $edge := .Values.services.edge }}
{{- $bank := printf "http://%s.%s.svc.cluster.local.:%v" $edge.name .Values.namespace $edge.port }}
{{- $keeper := printf "http://customers.%s.svc.cluster.local.:8080" .Release.Namespace }}
{{- $network := $outside.cardnet }}
{{- /* Each party is a Deployment of its own, so that changing one never restarts the keeper of the account. */}}
{{- $parties := list
  (dict "name" "customers" "script" "load" "port" 8080 "replicas" 1
    "env" (dict "CROWD" "regulars" "PER_SECOND" $outside.customers.visitsPerSecond "USER_AGENT" $outside.customers.userAgent
      "SEED" $outside.seed "BACK_OFFICE" .Values.backOffice))
  (dict "name" $network.name "script" "card_network" "port" $network.port "replicas" $network.replicas
    "env" (dict "API_KEY" $network.apiKey "BEHAVIOUR" (toJson $network.behaviour))) }}
{{- if .Values.backOffice }}
{{- if $outside.surge.enabled }}{{ fail "With backOffice, raise outside.world.pace: the audit knows nothing of a surge's payments" }}{{ end }}
{{- /* Kubernetes would expand $(NAME) and $$ in a story's SQL. */}}
{{- $parties = append $parties (dict "name" "news" "script" "news" "replicas" 1
    "env" (dict "WORLD" (toJson $outside.world | replace "$" "\\u0024"))) }}
{{- end }}
{{- if $outside.surge.enabled }}
{{- $parties = append $parties (dict "name" "surge" "script" "load" "replicas" 1
    "env" (dict "CROWD" "occasionals" "PER_SECOND" $outside.surge.visitsPerSecond)) }}
{{- end }}
{{- if $outside.stuffing.enabled }}
{{- $parties = append $parties (dict "name" "stuffing" "script" "stuffing" "replicas" 1
    "env" (dict "PER_SECOND" $outside.stuffing.attemptsPerSecond "ADDRESS_PREFIX" $outside.stuffing.addressPrefix)) }}
{{- end }}
apiVersion: v1
kind: ConfigMap
metadata:
  name: outside
  namespace: {{ .Release.Namespace }}
data: {{- (.Files.Glob "files/*.{py,sql}").AsConfig | nindent 2 }}
---
{{- $database := .Values.services.database }}
apiVersion: v1
kind: Secret
metadata:
  name: auditor
  namespace: {{ .Release.Namespace }}
data:
  {{- range $name, $value := dict
    "DATABASE_URL" (printf "postgresql://postgres@%s.%s.svc.cluster.local.:%v/bank" $database.name .Values.namespace $database.port)
    "DATABASE_PASSWORD" $database.password
    "RECEIPTS_QUEUE" (dig "config" "RECEIPTS_QUEUE" "" .Values.services.notifications)
    "TOPUPS_QUEUE" (dig "config" "TOPUPS_QUEUE" "" .Values.services.backoffice)
    "SQS_ENDPOINT" .Values.aws.endpoint
    "AWS_DEFAULT_REGION" .Values.aws.region
    "AWS_EC2_METADATA_DISABLED" "true"
    "AWS_ACCESS_KEY_ID" .Values.aws.accessKeyId
    "AWS_SECRET_ACCESS_KEY" .Values.aws.secretAccessKey }}
  {{ $name }}: {{ $value | b64enc | quote }}
  {{- end }}
{{- range $parties }}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ .name }}
  namespace: {{ $.Release.Namespace }}
spec:
  replicas: {{ .replicas }}
  selector:
    matchLabels: {app.kubernetes.io/name: {{ .name }}}
  template:
    metadata:
      labels: {app.kubernetes.io/name: {{ .name }}}
    spec:
      {{- include "bank.podSecurity" 10001 | nindent 6 }}
      terminationGracePeriodSeconds: {{ if eq .script "card_network" }}3{{ else }}1{{ end }}
      containers:
        - name: main
          image: {{ $.Values.images.bank }}
          imagePullPolicy: {{ $.Values.images.pullPolicy }}
          command: [python, /opt/outside/{{ .script }}.py]
          env:
            {{- range $name, $value := merge .env (dict "BANK_URL" $bank "KEEPER_URL" $keeper "BIND_ADDRESS" "0.0.0.0" "PORT" (.port | default 8080)) }}
            {{- include "bank.variable" (list $name $value) | nindent 12 }}
            {{- end }}
          {{- if eq .name "customers" }}
          envFrom: [{secretRef: {name: auditor}}]
          {{- end }}
          {{- with .port }}
          startupProbe: {tcpSocket: {port: {{ . }}}, periodSeconds: 1, failureThreshold: 120}
          {{- end }}
          {{- if eq .script "card_network" }}
          lifecycle: {preStop: {sleep: {seconds: 2}}}
          {{- end }}
          resources:
            requests: {cpu: 15m, memory: 32Mi}
            limits: {memory: {{ if eq .name "customers" }}384Mi{{ else }}192Mi{{ end }}}
          {{- include "bank.containerSecurity" . | nindent 10 }}
          volumeMounts:
            - {name: scripts, mountPath: /opt/outside, readOnly: true}
      volumes:
        - {name: scripts, configMap: {name: outside}}
{{- if .port }}
---
apiVersion: v1
kind: Service
metadata:
  name: {{ .name }}
  namespace: {{ $.Release.Namespace }}
spec:
  selector: {app.kubernetes.io/name: {{ .name }}}
  ports:
    - port: {{ .port }}
{{- end }}
{{- end }}
