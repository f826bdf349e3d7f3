{{- if .Values.traces }}
apiVersion: apps/v1
kind: Deployment
metadata:
  name: jaeger
spec:
  selector:
    matchLabels: {app.kubernetes.io/name: jaeger}
  template:
    metadata:
      labels: {app.kubernetes.io/name: jaeger}
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      terminationGracePeriodSeconds: 1
      securityContext: {runAsNonRoot: true, runAsUser: 65534, runAsGroup: 65534}
      containers:
        - name: jaeger
          image: {{ .Values.images.jaeger | quote }}
          imagePullPolicy: {{ .Values.images.pullPolicy }}
          command: [/go/bin/all-in-one-linux]
          args:
            # About 100 MiB, and over ten minutes at the 10 a second of a bank with its back office.
            - --memory.max-traces=6500
            - --collector.zipkin.host-port=:9411
            - --collector.num-workers=2
            - --collector.queue-size=10000
            - --metrics-backend=none
            - --log-level=warn
          env:
            # Or it traces its own queries, and one agent could read another's.
            - {name: JAEGER_DISABLED, value: "true"}
            # Nearly all of its heap is live, and by default Go would let that double.
            - {name: GOGC, value: "30"}
          startupProbe:
            httpGet: {path: /api/services, port: 16686}
            periodSeconds: 1
            failureThreshold: 180
          resources:
            requests: {cpu: 15m, memory: 100Mi}
            limits: {memory: 768Mi}
---
apiVersion: v1
kind: Service
metadata:
  name: jaeger
spec:
  selector: {app.kubernetes.io/name: jaeger}
  ports:
    - {name: query, port: 16686}
    - {name: zipkin, port: 9411}
{{- end }}
