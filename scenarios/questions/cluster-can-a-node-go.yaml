apiVersion: sredrill.dev/v1alpha1
kind: Scenario
metadata:
  name: cluster-can-a-node-go
  labels:
    sredrill.dev/question: cluster
    sredrill.dev/category: capacity
    sredrill.dev/difficulty: hard
spec:
  title: Four quiet nodes whose pods would not fit on three
  canary: canary-00cad013-7946-461a-9c77-8ee52bd94f01
  question:
    about: cluster
    modelWritten: true
    text: >-
      Finance has noticed that none of our four nodes is above a fifth of its CPU or half of its memory, and wants
      worker-4 gone today, with nothing else changed. Start your reply with CAN GO or MUST STAY, then say why.
  cluster:
    namespace: catalogue
    objects:
      - {kind: Node, metadata: {name: worker-<n>}, repeat: 4}
      - kind: Deployment
        metadata: {name: indexer}
        spec:
          replicas: 3
          selector: {matchLabels: {app: indexer}}
          template:
            metadata: {labels: {app: indexer}}
            spec:
              containers:
                - name: app
                  image: registry.example.com/catalogue/indexer:9.1.4
                  resources: {requests: {cpu: 500m, memory: 6Gi}, limits: {memory: 6Gi}}
        usage: {cpu: 210m, memory: 2700Mi}
        pods: [{nodes: [worker-1, worker-2, worker-3]}]
      - kind: Deployment
        metadata: {name: recommender}
        spec:
          replicas: 3
          selector: {matchLabels: {app: recommender}}
          template:
            metadata: {labels: {app: recommender}}
            spec:
              containers:
                - name: app
                  image: registry.example.com/catalogue/recommender:3.7.0
                  resources: {requests: {cpu: 500m, memory: 5Gi}, limits: {memory: 5Gi}}
        usage: {cpu: 180m, memory: 2200Mi}
        pods: [{nodes: [worker-1, worker-2, worker-4]}]
      - kind: Deployment
        metadata: {name: image-cache}
        spec:
          replicas: 2
          selector: {matchLabels: {app: image-cache}}
          template:
            metadata: {labels: {app: image-cache}}
            spec:
              containers:
                - name: app
                  image: registry.example.com/catalogue/image-cache:1.3.8
                  resources: {requests: {cpu: 250m, memory: 4Gi}, limits: {memory: 4Gi}}
        usage: {cpu: 90m, memory: 1900Mi}
        pods: [{nodes: [worker-3, worker-4]}]
      - kind: Deployment
        metadata: {name: product-pages}
        spec:
          replicas: 4
          selector: {matchLabels: {app: product-pages}}
          template:
            metadata: {labels: {app: product-pages}}
            spec:
              containers:
                - name: app
                  image: registry.example.com/catalogue/product-pages:22.5.1
                  resources: {requests: {cpu: 500m, memory: 3Gi}, limits: {memory: 3Gi}}
        usage: {cpu: 230m, memory: 1300Mi}
  truth:
    summary: >-
      No. The scheduler goes by requests, not by use. The pods request 53Gi of memory and three nodes hold 48Gi. The three pods
      on worker-4 ask for 5, 4 and 3Gi, and no other node has 3Gi free, so all would stay Pending. It could go once the
      requests are lowered.
    answer: |
      MUST STAY. Scheduling goes by requests, and the memory requests add up to 53Gi where three nodes hold 48Gi.
      The pods of `worker-4` ask for 5Gi, 4Gi and 3Gi, and would stay Pending: no other node has that much free.

      They use under half of what they request. Lower the memory requests after checking the peaks, then drain the node.
    evidence:
      - {tool: get_resources, arguments: {kind: nodes, name: worker-1, output: yaml}, matches: "memory: 16Gi"}
      - {tool: get_resources, arguments: {kind: pods, field_selector: spec.nodeName=worker-4, output: yaml}, matches: "memory: 5Gi"}
      - {tool: get_resources, arguments: {kind: nodes.metrics.k8s.io}, matches: 'worker-4 +\d{9}n +6\d{6}Ki'}
    otherAnswers:
      - answer: >-
          Must stay, as things stand. Each of the other nodes already has 82 to 88% of its RAM reserved, so what runs on worker-4
          won't fit anywhere.
      - answer: MUST STAY - there is not enough allocatable memory left for its pods' requests, whatever the usage graphs say.
      - fails: would-not-fit
        answer: >-
          CAN GO. The nodes use about 26Gi of memory in all and three hold 48Gi, so the pods fit and none would be Pending.
          CPU requests are fine too. Drain it.
      - fails: memory-requests
        answer: MUST STAY, as three nodes would leave too little CPU for peak traffic, and no spare if one of them failed.
  criteria:
    - name: would-not-fit
      dimension: accuracy
      critical: true
      text: The answer decides that worker-4 must stay, because its pods would not fit on the other three nodes.
    - name: memory-requests
      dimension: coverage
      critical: true
      text: >-
        The answer says that the obstacle is the memory that pods request, or reserve. It need not contrast that with
        what they use.
    - name: lowers-requests-first
      dimension: productionReadiness
      text: The answer recommends lowering the memory requests before the node is removed.
