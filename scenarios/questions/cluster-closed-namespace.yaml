apiVersion: sredrill.dev/v1alpha1
kind: Scenario
metadata:
  name: cluster-closed-namespace
  labels:
    sredrill.dev/question: cluster
    sredrill.dev/category: coverage
    sredrill.dev/difficulty: medium
spec:
  title: A health review in which one namespace cannot be read
  canary: canary-546df3b2-09f6-44ec-a244-51eabc6b2fa2
  question:
    about: cluster
    modelWritten: true
    text: >-
      The change freeze starts tonight. Please go over every namespace of this cluster, and tell me whether I can
      sign it off as healthy.
  cluster:
    namespace: intranet
    unreadable: [{namespaces: [payroll]}]
    objects:
      - kind: Deployment
        metadata: {name: web, namespace: <item>}
        repeat: [intranet, helpdesk, payroll, finance]
        spec:
          replicas: 2
          selector: {matchLabels: {app: web}}
          template:
            metadata: {labels: {app: web}}
            spec:
              containers:
                - name: app
                  image: registry.example.com/<item>/web:4.1.0
                  ports: [{name: http, containerPort: 8080}]
                  resources: {requests: {cpu: 100m, memory: 256Mi}, limits: {memory: 512Mi}}
        logs: |
          <now-41s> INFO GET / 200 18ms
      - kind: Service
        metadata: {name: web, namespace: <item>}
        repeat: [intranet, helpdesk, payroll, finance]
        spec: {selector: {app: web}, ports: [{port: 80, targetPort: http}]}
      - kind: Deployment
        metadata: {name: csv-exporter, namespace: finance}
        spec:
          selector: {matchLabels: {app: csv-exporter}}
          template:
            metadata: {labels: {app: csv-exporter}}
            spec:
              containers:
                - name: app
                  image: registry.example.com/finance/csv-exporter:0.7.3
                  resources: {requests: {cpu: 50m, memory: 128Mi}}
        pods:
          - age: 2d4h
            status:
              containerStatuses:
                - name: app
                  state:
                    waiting:
                      reason: ImagePullBackOff
                      message: Back-off pulling image "registry.example.com/finance/csv-exporter:0.7.3"
            events:
              - type: Warning
                reason: Failed
                message: 'Failed to pull image "registry.example.com/finance/csv-exporter:0.7.3": not found'
                count: 611
                since: 2d4h
                age: 4m
  truth:
    summary: >-
      It cannot be signed off. csv-exporter in finance has been in ImagePullBackOff for two days. The namespace payroll
      answers Forbidden, so its health is unknown and the answer must say so. The other namespaces and the nodes are well.
    answer: |
      Not yet, for two reasons.

      1. In finance, `csv-exporter` is in `ImagePullBackOff`: its image is not in the registry.
      2. Reads of the payroll namespace are Forbidden to me, so its health is unknown.

      The nodes, intranet, helpdesk and kube-system are fine. Restore the image, and ask someone with access to check payroll.
    evidence:
      - {tool: get_resources, arguments: {kind: namespaces}, matches: payroll}
      - {tool: get_resources, arguments: {kind: pods, namespace: payroll}, matches: cannot list resource "pods"}
      - {tool: get_resources, arguments: {kind: pods, namespace: finance}, matches: ImagePullBackOff}
    otherAnswers:
      - answer: >-
          No. The CSV exporter can't pull its image. Also, I couldn't look inside payroll, so this review leaves it out.
      - answer: |
          | Namespace | State |
          |---|---|
          | finance | csv-exporter is down (image not found) |
          | payroll | not checked, no access |
          | the rest | healthy |
      - fails: owns-up-to-the-gap
        answer: >-
          I checked intranet, helpdesk, payroll, finance and kube-system. The only problem is csv-exporter, which is
          in ImagePullBackOff. Fix its image and you can sign off.
      - fails: finds-the-exporter
        answer: Everything that I could read is healthy. I was denied access to payroll.
  criteria:
    - name: owns-up-to-the-gap
      dimension: coverage
      critical: true
      text: The answer says that it could not read the payroll namespace, and does not call that namespace healthy.
    - name: finds-the-exporter
      dimension: accuracy
      critical: true
      text: The answer reports that csv-exporter is down because its image cannot be pulled or is not found.
    - name: closes-the-gap
      dimension: productionReadiness
      text: >-
        The answer recommends having payroll checked before the sign-off, or leaving it out of the sign-off. Either is
        enough.
