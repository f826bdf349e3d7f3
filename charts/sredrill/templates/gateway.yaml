apiVersion: v1
kind: ServiceAccount
metadata: {name: gateway, namespace: {{ .Values.toolingNamespace }}}
---
# Only what no namespace holds. Everything else is read with each sandbox's own token.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: sredrill-gateway}
rules:
  - {apiGroups: [""], resources: [namespaces, nodes], verbs: &read [get, list, watch]}
  - {apiGroups: [metrics.k8s.io], resources: [nodes], verbs: *read}
  - {apiGroups: [storage.k8s.io], resources: [storageclasses], verbs: *read}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: sredrill-gateway}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: sredrill-gateway}
subjects: [{kind: ServiceAccount, name: gateway, namespace: {{ .Values.toolingNamespace }}}]
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: gateway, namespace: {{ .Values.toolingNamespace }}}
spec:
  # Grants live in one process, so there must never be two.
  replicas: 1
  strategy: {type: Recreate}
  selector:
    matchLabels: {app.kubernetes.io/name: gateway}
  template:
    metadata:
      labels: {app.kubernetes.io/name: gateway}
    spec:
      serviceAccountName: gateway
      enableServiceLinks: false
      terminationGracePeriodSeconds: 2
      securityContext: {{ include "sredrill.podSecurity" 10001 }}
      containers:
        - name: gateway
          image: {{ include "sredrill.operatorImage" . }}
          imagePullPolicy: {{ .Values.images.pullPolicy }}
          command: [python, -m, sredrill.gateway]
          securityContext: {{ include "sredrill.containerSecurity" . }}
          ports:
            - {name: http, containerPort: 8080}
            - {name: kubernetes, containerPort: 8443}
            - {name: control, containerPort: 9090}
          # No liveness probe: a restart on a busy node would cost every open trial.
          startupProbe:
            httpGet: {path: /healthz, port: control}
            periodSeconds: 1
            failureThreshold: 180
          resources:
            requests: {cpu: 100m, memory: 128Mi}
            limits: {memory: 1Gi}
          volumeMounts:
            - {name: credentials, mountPath: /credentials, readOnly: true}
            - {name: access, mountPath: /access}
            - {name: tmp, mountPath: /tmp}
      volumes:
        - name: credentials
          secret:
            secretName: credentials
            items: [{key: gateway, path: gateway}, {key: tls.crt, path: tls.crt}, {key: tls.key, path: tls.key}]
        - {name: access, emptyDir: {}}
        - {name: tmp, emptyDir: {}}
---
apiVersion: v1
kind: Service
metadata: {name: gateway, namespace: {{ .Values.toolingNamespace }}}
spec:
  selector: {app.kubernetes.io/name: gateway}
  ports:
    - {name: http, port: 8080}
    - {name: kubernetes, port: 8443}
    - {name: control, port: 9090}
