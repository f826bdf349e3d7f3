{{- $operator := list (dict "kind" "ServiceAccount" "name" "operator" "namespace" .Release.Namespace) | toJson }}
apiVersion: v1
kind: ServiceAccount
metadata: {name: operator, namespace: {{ $.Release.Namespace }}}
---
# Everywhere: runs, and making sandboxes. The admission policy confines the second part.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: sredrill-operator}
rules:
  - {apiGroups: [sredrill.dev], resources: [evalruns], verbs: [get, list, watch, patch, delete]}  # delete: by TTL
  - {apiGroups: [sredrill.dev], resources: [incidents], verbs: [get, list, watch, create, patch, delete]}
  - {apiGroups: [sredrill.dev], resources: [evalruns/status, incidents/status], verbs: [patch]}
  - {apiGroups: [""], resources: [events], verbs: [create]}
  - {apiGroups: [""], resources: [namespaces], verbs: [get, list, create, patch, delete]}
  - {apiGroups: [rbac.authorization.k8s.io], resources: [rolebindings], verbs: [create, patch]}
  - apiGroups: [rbac.authorization.k8s.io]
    resources: [clusterroles]
    resourceNames: [sredrill-sandbox, sandbox-editor, sandbox-viewer]
    verbs: [bind]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: sredrill-operator}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: sredrill-operator}
subjects: {{ $operator }}
---
# At home: what administrators define, their keys, and each incident's undo data.
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {name: operator, namespace: {{ $.Release.Namespace }}}
rules:
  - {apiGroups: [sredrill.dev], resources: [applications, scenarios, agents, judgepanels], verbs: [get, list]}
  - {apiGroups: [sredrill.dev], resources: [scenarios], verbs: [patch]}  # to note a failed proof
  - {apiGroups: [""], resources: [secrets], verbs: [get, list, create, patch, delete]}
  # Which pod leads, and whether it still exists.
  - {apiGroups: [coordination.k8s.io], resources: [leases], resourceNames: [operator], verbs: [get, patch]}
  - {apiGroups: [""], resources: [pods], verbs: [get]}
  - {apiGroups: [""], resources: [configmaps], verbs: [get]}  # charts that are kept in the cluster
  # The watchdog, which takes faults off a running release while the operator is down.
  - {apiGroups: [batch], resources: [jobs], verbs: [get, create, patch]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: operator, namespace: {{ $.Release.Namespace }}}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: operator}
subjects: {{ $operator }}
---
# Where agents run.
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {name: dispatcher, namespace: {{ .Values.agentNamespace }}}
rules:
  - {apiGroups: [batch], resources: [jobs], verbs: [get, list, create, patch, delete]}
  - {apiGroups: [""], resources: [pods, secrets, configmaps], verbs: [get, list, create, patch, delete]}
  - {apiGroups: [""], resources: [pods], verbs: [watch]}
  - {apiGroups: [""], resources: [pods/log, events], verbs: [get, list]}
  - {apiGroups: [networking.k8s.io], resources: [networkpolicies], verbs: [get, list, create, patch, delete]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: dispatcher, namespace: {{ .Values.agentNamespace }}}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: dispatcher}
subjects: {{ $operator }}
---
# Bound to the operator in each sandbox: installing a chart, and breaking it.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: sredrill-sandbox}
rules:
  - apiGroups: [""]
    resources: [configmaps, events, limitranges, persistentvolumeclaims, pods, resourcequotas, secrets,
                serviceaccounts, services]
    verbs: &manage [get, list, watch, create, update, patch, delete]
  - {apiGroups: [""], resources: [pods], verbs: [deletecollection]}
  - {apiGroups: [""], resources: [serviceaccounts/token], verbs: [create]}
  - {apiGroups: [apps], resources: [daemonsets, deployments, replicasets, statefulsets], verbs: *manage}
  - {apiGroups: [batch], resources: [cronjobs, jobs], verbs: *manage}
  - {apiGroups: [autoscaling], resources: [horizontalpodautoscalers], verbs: *manage}
  - {apiGroups: [policy], resources: [poddisruptionbudgets], verbs: *manage}
  - {apiGroups: [networking.k8s.io], resources: [ingresses, networkpolicies], verbs: *manage}
  - {apiGroups: [rbac.authorization.k8s.io], resources: [roles, rolebindings], verbs: *manage}  # without escalation
  {{- range .Values.chartRules }}
  - {{ toJson . }}
  {{- end }}
  - apiGroups: [chaos-mesh.org]
    resources: [podchaos, networkchaos, stresschaos, dnschaos, httpchaos, iochaos, timechaos]
    verbs: *manage
---
# Bound in each visible namespace: all that the gateway can read on an agent's behalf. No Secrets.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: sandbox-viewer}
rules:
  - apiGroups: [""]
    resources: [configmaps, endpoints, events, limitranges, namespaces, persistentvolumeclaims, pods, pods/log,
                replicationcontrollers, resourcequotas, serviceaccounts, services]
    verbs: &read [get, list, watch]
  - {apiGroups: [apps], resources: [controllerrevisions, daemonsets, deployments, replicasets, statefulsets], verbs: *read}
  - {apiGroups: [batch], resources: [cronjobs, jobs], verbs: *read}
  - {apiGroups: [autoscaling], resources: [horizontalpodautoscalers], verbs: *read}
  - {apiGroups: [policy], resources: [poddisruptionbudgets], verbs: *read}
  - {apiGroups: [networking.k8s.io], resources: [ingresses, networkpolicies], verbs: *read}
  - {apiGroups: [discovery.k8s.io], resources: [endpointslices], verbs: *read}
  - {apiGroups: [events.k8s.io], resources: [events], verbs: *read}
  - {apiGroups: [metrics.k8s.io], resources: [pods], verbs: *read}
