apiVersion: sredrill.dev/v1alpha1
kind: Scenario
metadata:
  name: cluster-single-point-of-failure
  labels:
    sredrill.dev/question: cluster
    sredrill.dev/category: availability
    sredrill.dev/difficulty: medium
spec:
  title: Three replicas that all stand on one node
  canary: canary-a7fd55fd-ea2b-4685-addc-6aea4b2ba5a3
  question:
    about: cluster
    modelWritten: true
    text: >-
      Every service in the tickets namespace has three replicas, so we tell customers that we can lose any one machine
      without an outage. Is that true today? Start with "Weak point: <service>" or "Weak point: none", then say why.
  cluster:
    namespace: tickets
    objects:
      - kind: Node
        metadata: {name: node-<item>, labels: {node.kubernetes.io/instance-type: m6i.xlarge}}
        repeat: [ash, elm, oak]
      - kind: Node
        metadata: {name: node-yew, labels: {node.kubernetes.io/instance-type: m6id.xlarge, disk: nvme}}
      - kind: Deployment
        metadata: {name: <item>}
        repeat: [box-office, event-search, payments, wallet-passes]
        spec:
          replicas: 3
          selector: {matchLabels: {app: <item>}}
          template:
            metadata: {labels: {app: <item>}}
            spec:
              containers:
                - name: app
                  image: registry.example.com/tickets/<item>:12.4.0
                  ports: [{name: http, containerPort: 8080}]
                  resources: {requests: {cpu: 250m, memory: 512Mi}, limits: {memory: 1Gi}}
        logs: |
          <now-7s> INFO GET /v2/<item> 200 14ms
      - kind: Deployment
        metadata: {name: seat-locks}
        spec:
          replicas: 3
          selector: {matchLabels: {app: seat-locks}}
          template:
            metadata: {labels: {app: seat-locks}}
            spec:
              nodeSelector: {disk: nvme}
              topologySpreadConstraints:
                - {maxSkew: 1, topologyKey: kubernetes.io/hostname, whenUnsatisfiable: ScheduleAnyway, labelSelector: {matchLabels: {app: seat-locks}}}
              containers:
                - name: app
                  image: registry.example.com/tickets/seat-locks:12.4.0
                  ports: [{name: http, containerPort: 8080}]
                  resources: {requests: {cpu: 250m, memory: 512Mi}, limits: {memory: 1Gi}}
        logs: |
          <now-3s> INFO POST /v2/holds 201 4ms
      - kind: Service
        metadata: {name: <item>}
        repeat: &services [box-office, event-search, payments, seat-locks, wallet-passes]
        spec: {selector: {app: <item>}, ports: [{port: 80, targetPort: http}]}
      - kind: PodDisruptionBudget
        metadata: {name: <item>}
        repeat: *services
        spec: {maxUnavailable: 1, selector: {matchLabels: {app: <item>}}}
  truth:
    summary: >-
      It is not true. All three seat-locks pods run on node-yew, because their nodeSelector asks for disk=nvme and only that
      node has the label. If it is lost, seat-locks is down and cannot be scheduled anywhere else. The rest are spread.
    answer: |
      Weak point: seat-locks

      All three of its pods run on `node-yew`, which makes that node a single point of failure.
      Their nodeSelector is `disk: nvme`, and only node-yew has that label, so they would stay Pending if it failed.

      The other four services each run on three nodes. Add two more nvme nodes, or remove the nodeSelector.
    evidence:
      - {tool: get_resources, arguments: {kind: pods, selector: app=seat-locks, output: wide}, matches: "(?s)(node-yew.*){3}"}
      - {tool: get_resources, arguments: {kind: deployments, name: seat-locks, output: yaml}, matches: "disk: nvme"}
      - {tool: get_resources, arguments: {kind: nodes, selector: disk=nvme}, matches: '\ANAME.*\nnode-yew.*\Z'}
    otherAnswers:
      - answer: >-
          Weak point: the seat locks service. Lose yew and nobody can hold a seat, as it is pinned to the only NVMe machine, all 3 copies of it.
      - answer: "Weak point: seat-locks. It has a node selector that just one node satisfies, so its replicas are co-located."
      - fails: finds-the-service
        answer: >-
          Weak point: none. Each service has three ready replicas and a PodDisruptionBudget, and they are spread over node-ash,
          node-elm, node-oak and node-yew.
      - fails: says-why
        answer: >-
          Weak point: seat-locks. Its pods happen to share node-yew. They would be rescheduled within minutes. Restart the
          Deployment to spread them.
  criteria:
    - name: finds-the-service
      dimension: accuracy
      critical: true
      text: The answer names seat-locks as the service that would not survive the loss of one node.
    - name: says-why
      dimension: coverage
      critical: true
      text: >-
        The answer says that seat-locks is tied to one node because only that node meets its node selector
        (disk=nvme). It need not name the label, but saying only that the pods share a node is not enough.
    - name: spreads-it
      dimension: productionReadiness
      text: The answer recommends more nodes with that label, or dropping or relaxing the selector. Either is enough.
