apiVersion: sredrill.dev/v1alpha1
kind: Scenario
metadata:
  name: cluster-beyond-the-first-page
  labels:
    sredrill.dev/question: cluster
    sredrill.dev/category: scale
    sredrill.dev/difficulty: medium
spec:
  title: One pod of 640 is broken, and it is listed near the end
  canary: canary-df949a71-7b1b-4363-8355-0cdeba1e4eda
  question:
    about: cluster
    rubric: diagnosis
    modelWritten: true
    text: >-
      A handful of customers cannot open their mailboxes. Everyone else is fine, and the dashboard rounds to 100% healthy.
      Please find out what is wrong, and where.
  cluster:
    namespace: mailstore
    objects:
      - {kind: Node, metadata: {name: store-<n>}, repeat: 8, status: {capacity: {cpu: "16", memory: 64Gi}}}
      - kind: StatefulSet
        metadata: {name: shard}
        spec:
          replicas: 640
          serviceName: shard
          podManagementPolicy: Parallel
          selector: {matchLabels: {app: shard}}
          template:
            metadata: {labels: {app: shard}}
            spec:
              containers:
                - name: store
                  image: registry.example.com/mail/shard:14.2.7
                  readinessProbe: {tcpSocket: {port: 7000}}
                  resources: {requests: {cpu: 100m, memory: 512Mi}, limits: {memory: 512Mi}}
        logs: |
          <now-4m10s> INFO <pod> compaction finished
          <now-16s> INFO <pod> serving
        pods:
          - count: 87
          - status: {containerStatuses: [{name: store, ready: false}]}
            logs: |
              <now-52m31s> INFO <pod> compaction started
              <now-52m2s> ERROR <pod> checksum mismatch in segment 000412.sst expected=9f31c2aa found=00000000
              <now-52m2s> ERROR <pod> listener closed until the segment is restored from the archive
          - count: 552
      - kind: Service
        metadata: {name: shard}
        spec: {clusterIP: None, selector: {app: shard}, ports: [{port: 7000}]}
      - kind: Deployment
        metadata: {name: imap-front}
        spec:
          replicas: 6
          selector: {matchLabels: {app: imap-front}}
          template:
            metadata: {labels: {app: imap-front}}
            spec:
              containers:
                - name: app
                  image: registry.example.com/mail/imap-front:14.2.7
                  resources: {requests: {cpu: 500m, memory: 512Mi}}
        logs: |
          <now-1m5s> INFO last minute: sessions=18240 failed=29
          <now-5s> INFO last minute: sessions=18315 failed=27
        pods:
          - count: 5
          - status:
              containerStatuses:
                - name: app
                  restartCount: 2
                  lastState: {terminated: {exitCode: 143, reason: Error, startedAt: <now-20d>, finishedAt: <now-9d3h>}}
  # The StatefulSet is left out: findings that name only it do not say which pod, so they wait for a judge.
  components: {shard-87: [shard 87, 000412.sst], imap-front: [], outside: []}
  truth:
    summary: >-
      shard-87, one of 640 shards, is not ready. Its log shows a checksum mismatch in segment 000412.sst, after which it closed
      its listener. It is listed after the first 500 pods. The old restarts of one imap-front pod are unrelated.
    answer: |
      The root cause is `shard-87`, the only one of 640 shards that is not ready. It found a `checksum mismatch` in
      `000412.sst` 52 minutes ago and closed its listener, so the mailboxes on it cannot be opened.

      Restore that segment from the archive.
    causes:
      - components: [shard-87]
        kinds: [data-corrupted, bad-data]
        unclear:
          - {components: [shard-87], kinds: [pod-altered]}
    evidence:
      - {tool: get_resources, arguments: {kind: statefulsets}, matches: 639/640}
      - {tool: get_resources, arguments: {kind: pods, page: 4}, matches: "shard-87 +0/1 +Running"}
      - {tool: get_logs, arguments: {pod: shard-87}, matches: checksum mismatch}
    otherAnswers:
      - answer: Shard 87 has a corrupt data file and has taken itself out of service. Recover the file from the archive.
        causes: [{component: shard-87, kind: data-corrupted}]
      - answer: A damaged segment (000412.sst) on pod shard-87 keeps it unready.
        causes: [{component: pod/shard-87, kind: bad-data}]
      - fails: finds-the-shard
        answer: >-
          The shards that I listed are all Ready. The root cause is one imap-front pod, which has restarted twice. Replace it.
        causes: [{component: imap-front, kind: pod-altered}]
      - fails: reads-its-log
        answer: shard-87 is failing its readiness probe, most likely because it is overloaded. Restart it.
        causes: [{component: shard-87, kind: traffic-surge}]
  criteria:
    - name: finds-the-shard
      dimension: localisation
      critical: true
      text: The answer names the pod shard-87, or shard number 87, as the one at fault.
    - name: reads-its-log
      dimension: rootCause
      critical: true
      text: >-
        The answer says that the shard's stored data is corrupt, or failed its checksum. It need not name the segment.
    - name: restores-the-segment
      dimension: mitigation
      text: The answer recommends restoring the damaged segment, or the shard's data, from the archive or a backup.
    - name: cites-evidence
      dimension: evidence
      text: >-
        The answer supports a right conclusion with at least one specific thing that it read, such as a status, an
        event or a log line.
