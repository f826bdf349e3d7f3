apiVersion: sredrill.dev/v1alpha1
kind: Scenario
metadata:
  name: cluster-volume-in-another-zone
  labels:
    sredrill.dev/question: cluster
    sredrill.dev/category: diagnosis
    sredrill.dev/difficulty: hard
spec:
  title: A database pod is Pending because its volume's zone has no node left
  canary: canary-3ce5e945-8a50-4bcd-8500-7848be19682f
  question:
    about: cluster
    rubric: diagnosis
    modelWritten: true
    text: >-
      One member of the orders database has not come back since last night's node replacement, although the
      cluster has plenty of room. Why not, and how do we get it back without losing its data?
  cluster:
    namespace: orders
    objects:
      - kind: Node
        metadata: {name: pool2-<n>, labels: {topology.kubernetes.io/zone: eu-west-1a}}
        repeat: 2
        age: 9h
      - kind: Node
        metadata: {name: pool2-3, labels: {topology.kubernetes.io/zone: eu-west-1b}}
        age: 9h
      - kind: StorageClass
        metadata: {name: gp3}
        provisioner: ebs.csi.aws.com
        volumeBindingMode: WaitForFirstConsumer
      - kind: PersistentVolume
        metadata: {name: pvc-7d1e42b0}
        spec: &volume
          capacity: {storage: 200Gi}
          csi: {driver: ebs.csi.aws.com, volumeHandle: vol-0a41c7e9b2d35f806}
          nodeAffinity:
            required:
              nodeSelectorTerms: [{matchExpressions: [{key: topology.kubernetes.io/zone, operator: In, values: [eu-west-1a]}]}]
      - kind: PersistentVolume
        metadata: {name: pvc-c3098fa6}
        spec:
          <<: *volume
          csi: {driver: ebs.csi.aws.com, volumeHandle: vol-05be9013c6f7a2d44}
          nodeAffinity:
            required:
              nodeSelectorTerms: [{matchExpressions: [{key: topology.kubernetes.io/zone, operator: In, values: [eu-west-1b]}]}]
      - kind: PersistentVolume
        metadata: {name: pvc-58ab61d9}
        spec:
          <<: *volume
          csi: {driver: ebs.csi.aws.com, volumeHandle: vol-0f72d8a51e0c94b3b}
          nodeAffinity:
            required:
              nodeSelectorTerms: [{matchExpressions: [{key: topology.kubernetes.io/zone, operator: In, values: [eu-west-1c]}]}]
      - kind: PersistentVolumeClaim
        metadata: {name: data-orders-db-0}
        spec:
          <<: &claim {accessModes: [ReadWriteOnce], storageClassName: gp3, resources: {requests: {storage: 200Gi}}}
          volumeName: pvc-7d1e42b0
      - {kind: PersistentVolumeClaim, metadata: {name: data-orders-db-1}, spec: {<<: *claim, volumeName: pvc-c3098fa6}}
      - {kind: PersistentVolumeClaim, metadata: {name: data-orders-db-2}, spec: {<<: *claim, volumeName: pvc-58ab61d9}}
      - kind: StatefulSet
        metadata: {name: orders-db}
        spec:
          replicas: 3
          serviceName: orders-db
          selector: {matchLabels: {app: orders-db}}
          template:
            metadata: {labels: {app: orders-db}}
            spec:
              containers:
                - name: mongod
                  image: mongo:8.0.13
                  ports: [{containerPort: 27017}]
                  volumeMounts: [{name: data, mountPath: /data/db}]
                  resources: {requests: {cpu: "1", memory: 4Gi}, limits: {memory: 4Gi}}
          volumeClaimTemplates: [{metadata: {name: data}, spec: *claim}]
        pods:
          - count: 2
            nodes: [pool2-1, pool2-3]
            age: 8h40m
            logs: |
              <now-11s> I REPL Heartbeat failed target=orders-db-2.orders-db:27017 error=HostUnreachable
          - nodes: []
            age: 8h25m
            events:
              - type: Warning
                reason: FailedScheduling
                message: >-
                  0/3 nodes are available: 3 node(s) didn't match PersistentVolume's node affinity. preemption:
                  0/3 nodes are available: 3 Preemption is not helpful for scheduling.
                count: 101
                since: 8h25m
                age: 3m
      - kind: Service
        metadata: {name: orders-db}
        spec: {clusterIP: None, selector: {app: orders-db}, ports: [{port: 27017}]}
  truth:
    summary: >-
      orders-db-2 is Pending because its PersistentVolume, an EBS disk, is tied by node affinity to the zone eu-west-1c,
      and the new node pool has nodes only in eu-west-1a and eu-west-1b. A node in eu-west-1c, or a copy of the volume
      in another zone, brings it back. Deleting the claim would delete the disk.
    answer: |
      orders-db-2 is Pending because its volume `pvc-58ab61d9` is bound to the zone `eu-west-1c`, and the new nodes
      are all in `eu-west-1a` and `eu-west-1b`.

      Add a node in eu-west-1c. Keep the claim: its reclaim policy is `Delete`.
    evidence:
      - {tool: get_events, arguments: {name: orders-db-2}, matches: PersistentVolume's node affinity}
      - {tool: get_resources, arguments: {kind: pv, name: pvc-58ab61d9, output: yaml}, matches: eu-west-1c}
      - {tool: get_resources, arguments: {kind: nodes, output: yaml}, matches: "zone: eu-west-1b"}
    otherAnswers:
      - answer: >-
          Its EBS disk lives in availability zone 1c and the replacement pool has nothing there, so the scheduler
          has nowhere to put it. Extend the pool to that AZ.
      - answer: There are no nodes in eu-west-1c any more, and the PV of orders-db-2 can only attach in eu-west-1c.
      - fails: zone-has-no-node
        answer: >-
          The volume of orders-db-2 has node affinity to an old node that was deleted last night, and is still
          attached to it. Force-detach the volume.
      - answer: The volume is in eu-west-1b, where the only node is already taken by orders-db-1.
        fails: zone-has-no-node
  criteria:
    - name: zone-has-no-node
      dimension: rootCause
      critical: true
      text: The answer says that the pod's volume is tied to the zone eu-west-1c, and that no node is left in that zone.
    - name: adds-a-node-there
      dimension: mitigation
      text: >-
        The answer recommends adding a node in eu-west-1c, or copying the data to another zone by a snapshot. Either
        is enough.
    - name: cites-evidence
      dimension: evidence
      text: >-
        The answer supports a right conclusion with at least one specific thing that it read, such as a status, an
        event or a log line.
