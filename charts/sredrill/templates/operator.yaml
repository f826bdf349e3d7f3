{{- $settings := include "sredrill.infra.settings" . | fromYaml | toJson }}
apiVersion: v1
kind: ConfigMap
metadata:
  name: settings
  namespace: {{ $.Release.Namespace }}
data:
  settings.json: {{ quote $settings }}
{{- $s3 := .Values.results.s3 }}
{{- if not $s3.url }}
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: sredrill-results
  namespace: {{ $.Release.Namespace }}
  annotations:
    helm.sh/resource-policy: keep
spec:
  accessModes: [ReadWriteOnce]
  {{- with .Values.results.storageClass }}
  storageClassName: {{ . }}
  {{- end }}
  resources:
    requests: {storage: {{ .Values.results.size }}}
{{- end }}
---
apiVersion: coordination.k8s.io/v1
kind: Lease
metadata:
  name: operator
  namespace: {{ $.Release.Namespace }}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: operator
  namespace: {{ $.Release.Namespace }}
  labels: {app.kubernetes.io/name: sredrill}
spec:
  # A second pod would only stand by, and may not be able to mount the volume.
  replicas: 1
  strategy: {type: Recreate}
  selector:
    matchLabels: {app.kubernetes.io/name: sredrill}
  template:
    metadata:
      labels: {app.kubernetes.io/name: sredrill}
      annotations: {checksum/settings: {{ sha256sum $settings }}}
    spec:
      serviceAccountName: operator
      enableServiceLinks: false
      terminationGracePeriodSeconds: 15
      securityContext: {{ include "sredrill.podSecurity" 10001 }}
      containers:
        - name: operator
          image: {{ include "sredrill.operatorImage" . }}
          imagePullPolicy: {{ .Values.images.pullPolicy }}
          command: [python, -m, sredrill.controller, /etc/sredrill/settings.json]
          # Or each of its threads gets a heap of its own, which grows for hours and is never given back.
          env: [{name: MALLOC_ARENA_MAX, value: "2"}]
          securityContext: {{ include "sredrill.containerSecurity" . }}
          ports: [{name: health, containerPort: 8080}]
          startupProbe:
            httpGet: {path: /healthz, port: health}
            periodSeconds: 1
            failureThreshold: 180
          # Only the leader is ready, so a port-forward reaches it.
          readinessProbe:
            httpGet: {path: /readyz, port: health}
            periodSeconds: 2
            timeoutSeconds: 10
            failureThreshold: 10
          livenessProbe:
            httpGet: {path: /healthz, port: health}
            periodSeconds: 30
            timeoutSeconds: 20
          resources:
            requests: {cpu: 150m, memory: 256Mi}
            limits: {memory: 2Gi}
          volumeMounts:
            - {name: settings, mountPath: /etc/sredrill}
            {{- if not $s3.url }}
            - {name: results, mountPath: /results}
            {{- else if $s3.credentialsSecret }}
            - {name: results, mountPath: /etc/results-keys, readOnly: true}
            {{- end }}
            - {name: tmp, mountPath: /tmp}
      volumes:
        - {name: settings, configMap: {name: settings}}
        {{- if not $s3.url }}
        - {name: results, persistentVolumeClaim: {claimName: sredrill-results}}
        {{- else if $s3.credentialsSecret }}
        - {name: results, secret: {secretName: {{ quote $s3.credentialsSecret }}}}
        {{- end }}
        - {name: tmp, emptyDir: {}}
