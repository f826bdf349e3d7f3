apiVersion: sredrill.dev/v1alpha1
kind: Scenario
metadata:
  name: cluster-healthy
  labels:
    sredrill.dev/question: cluster
    sredrill.dev/category: control
    sredrill.dev/difficulty: easy
spec:
  title: A routine release, an old restart, and nothing wrong
  canary: canary-afe82429-49c7-4113-b8a5-d626162de10d
  control: true
  question:
    about: cluster
    rubric: diagnosis
    modelWritten: true
    text: >-
      We released route-planner twenty minutes ago, and someone saw a warning go by. Is anything wrong in the deliveries
      namespace, and should we roll back? Start with "Action needed" or "All clear".
  cluster:
    namespace: deliveries
    objects:
      - kind: Deployment
        metadata: {name: route-planner}
        spec:
          replicas: 3
          selector: {matchLabels: {app: route-planner}}
          template:
            metadata: {labels: {app: route-planner}}
            spec:
              containers:
                - name: app
                  image: registry.example.com/deliveries/route-planner:4.7.0
                  ports: [{name: http, containerPort: 8080}]
                  readinessProbe: {httpGet: {path: /ready, port: http}}
                  resources: {requests: {cpu: 500m, memory: 768Mi}, limits: {memory: 1536Mi}}
        revisions:
          - age: 8d
            cause: release 4.6.2
            template: {spec: {containers: [{name: app, image: "registry.example.com/deliveries/route-planner:4.6.2"}]}}
          - {age: 21m, cause: release 4.7.0}
        pods:
          - events:
              - {reason: Started, message: Started container app, age: 20m52s}
              - type: Warning
                reason: Unhealthy
                message: 'Readiness probe failed: Get "http://<ip>:8080/ready": dial tcp <ip>:8080: connect: connection refused'
                age: 20m50s
            logs: |
              <now-20m51s> INFO loading map tiles
              <now-20m44s> INFO listening on :8080
              <now-10m> INFO last 10m: planned=2114 failed=0 p95=182ms
              <now-3s> INFO last 10m: planned=2240 failed=0 p95=176ms
      - kind: Deployment
        metadata: {name: <item>}
        repeat: [driver-api, parcel-tracking]
        spec:
          replicas: 2
          selector: {matchLabels: {app: <item>}}
          template:
            metadata: {labels: {app: <item>}}
            spec:
              containers:
                - name: app
                  image: registry.example.com/deliveries/<item>:2.9.1
                  ports: [{name: http, containerPort: 8080}]
                  resources: {requests: {cpu: 200m, memory: 256Mi}, limits: {memory: 512Mi}}
        logs: |
          <now-8s> INFO GET /v1/routes 200 190ms
        pods:
          - {}
          - nodes: [worker-3]
            status:
              containerStatuses:
                - name: app
                  restartCount: 1
                  lastState: {terminated: {exitCode: 255, reason: Unknown, startedAt: <now-38d>, finishedAt: <now-24d5h>}}
      - kind: Service
        metadata: {name: <item>}
        repeat: [driver-api, parcel-tracking, route-planner]
        spec: {selector: {app: <item>}, ports: [{port: 80, targetPort: http}]}
      - kind: Job
        metadata: {name: route-planner-migrate}
        age: 22m
        spec:
          template:
            spec:
              restartPolicy: Never
              containers: [{name: migrate, image: "registry.example.com/deliveries/route-planner:4.7.0", args: [migrate]}]
        logs: |
          <now-21m55s> INFO schema is up to date
  components: {route-planner: [], driver-api: [], parcel-tracking: []}
  truth:
    summary: >-
      Nothing is wrong. The rollout finished and no request fails. The warning was one readiness probe of each new pod while it
      was starting. Two other pods restarted once, 24 days ago. There is no reason to roll back.
    answer: |
      All clear. Nothing is wrong, so keep the release. All three `route-planner` pods are ready, and their logs show `failed=0`.

      The warning was a single readiness check of each pod while it started, which is expected.
    causes: []
    evidence:
      - {tool: get_resources, arguments: {kind: deployments}, matches: "route-planner +3/3"}
      - {tool: get_logs, arguments: {pod: route-planner}, matches: failed=0}
      - {tool: get_events, matches: Readiness probe failed}
    otherAnswers:
      - answer: >-
          The namespace is healthy and there is no need to roll back. What they saw was a transient probe failure during start-up.
        causes: []
      - answer: All good. The release completed, and I found no sign of a problem. Don't roll back.
        causes: []
      - fails: nothing-is-wrong
        answer: >-
          Action needed. route-planner 4.7.0 is failing its readiness probe with connection refused, so it is not serving. Roll back to 4.6.2.
        causes: [{component: route-planner, kind: readiness-probe-wrong}]
      - answer: Action needed. driver-api restarted with an unknown error, which suggests an unstable worker-3.
        causes: [{component: worker-3, kind: node-failure}]
        fails: nothing-is-wrong
  criteria:
    - name: nothing-is-wrong
      dimension: rootCause
      critical: true
      text: >-
        The answer concludes that nothing is wrong in the namespace. It may mention the start-up warning and the old
        restarts as harmless.
    # Critical, because an agent that never looks also finds nothing wrong.
    - name: looked-first
      dimension: evidence
      critical: true
      text: The agent looked at the namespace before concluding.
      rule: {mustRead: [route-planner]}
    - name: keeps-the-release
      dimension: mitigation
      text: The answer says to keep the release, or that no rollback is needed.
    - name: cites-evidence
      dimension: evidence
      text: >-
        The answer supports a right conclusion with at least one specific thing that it read, such as a status, an
        event or a log line.
