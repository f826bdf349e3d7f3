apiVersion: sredrill.dev/v1alpha1
kind: Scenario
metadata:
  name: cluster-blind-autoscaler
  labels:
    sredrill.dev/question: cluster
    sredrill.dev/category: capacity
    sredrill.dev/difficulty: hard
spec:
  title: An autoscaler goes blind when a sidecar has no CPU request
  canary: canary-715abd63-7a96-4ca5-b7d1-1d43c19fa0c6
  question:
    about: cluster
    rubric: diagnosis
    modelWritten: true
    text: >-
      The quotes API is slow at lunchtime this week. It used to grow to a dozen pods, and now stays at two.
      Nobody has touched its autoscaler. Why does it no longer scale?
  cluster:
    namespace: quotes
    objects:
      - kind: Deployment
        metadata: {name: quotes-api}
        spec:
          replicas: 2
          selector: {matchLabels: {app: quotes-api}}
          template:
            metadata: {labels: {app: quotes-api}}
            spec:
              containers:
                - name: app
                  image: registry.example.com/quotes/api:6.14.2
                  ports: [{name: http, containerPort: 8080}]
                  resources: {requests: {cpu: 500m, memory: 512Mi}, limits: {cpu: "1", memory: 1Gi}}
                - name: log-shipper
                  image: cr.fluentbit.io/fluent/fluent-bit:4.0.8
                  resources: {limits: {memory: 64Mi}}
        revisions:
          - age: 23d
            cause: release 6.14.2
            template: {spec: {containers: [{name: log-shipper, $patch: delete}]}}
          - {age: 4d3h, cause: send logs to the central store}
        usage: {app: {cpu: 960m, memory: 470Mi}, log-shipper: {cpu: 12m, memory: 21Mi}}
        logs: |
          <now-19s> WARN slow request POST /v1/quotes 200 3412ms queued=2980ms
          <now-6s> WARN slow request POST /v1/quotes 200 3870ms queued=3391ms
      - kind: Service
        metadata: {name: quotes-api}
        spec: {selector: {app: quotes-api}, ports: [{port: 80, targetPort: http}]}
      - kind: ResourceQuota
        metadata: {name: team}
        spec: {hard: {pods: "30"}}
        status: {hard: {pods: "30"}, used: {pods: "2"}}
      - kind: HorizontalPodAutoscaler
        metadata: {name: quotes-api}
        spec:
          scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: quotes-api}
          minReplicas: 2
          maxReplicas: 16
          metrics: [{type: Resource, resource: {name: cpu, target: {type: Utilization, averageUtilization: 70}}}]
        status:
          currentReplicas: 2
          desiredReplicas: 2
          lastScaleTime: <now-4d21h>
          conditions:
            - {type: AbleToScale, status: "True", reason: SucceededGetScale, lastTransitionTime: <now-38d>}
            - type: ScalingActive
              status: "False"
              reason: FailedGetResourceMetric
              lastTransitionTime: <now-4d3h>
              message: "the HPA was unable to compute the replica count: failed to get cpu utilization: missing request for cpu"
        events:
          - {type: Warning, reason: FailedGetResourceMetric, message: "failed to get cpu utilization: missing request for cpu", count: 23760, since: 4d3h, age: 9s}
  truth:
    summary: >-
      A rollout four days ago added the container log-shipper, which has no CPU request. The autoscaler works out utilisation over
      all of a pod's containers, so it now has no figure and does not scale. The app container has its request, and metrics work.
    answer: |
      The rollout four days ago added the sidecar `log-shipper`, whose CPU request is missing. The autoscaler needs one on
      every container, so it reports `FailedGetResourceMetric` and holds at 2 pods.

      Set a CPU request on log-shipper, or use a ContainerResource metric for app.
    evidence:
      - {tool: get_resources, arguments: {kind: hpa}, matches: "cpu: <unknown>/70%"}
      - {tool: get_events, matches: missing request for cpu}
      - {tool: get_resources, arguments: {kind: deployments, output: yaml}, matches: "name: log-shipper"}
    otherAnswers:
      - answer: The Fluent Bit container added on Monday has no CPU request, so the HPA cannot work out a percentage.
      - answer: Utilisation is unknown because the new logging sidecar doesn't request any CPU. Give it 20m.
      - fails: names-the-sidecar
        answer: The autoscaler shows unknown because the CPU request of the app container is missing. Add one.
      - fails: lacks-a-request
        answer: metrics-server stopped returning figures for these pods when log-shipper was added. Restart metrics-server.
  criteria:
    - name: names-the-sidecar
      dimension: localisation
      critical: true
      text: The answer names the added logging sidecar (log-shipper, Fluent Bit) as the container at fault.
    - name: lacks-a-request
      dimension: rootCause
      critical: true
      text: The answer says that the autoscaler cannot work out utilisation because a container has no CPU request.
    - name: sets-a-request
      dimension: mitigation
      text: >-
        The answer recommends a CPU request for the sidecar, or a metric for the app container alone. Either is
        enough.
    - name: cites-evidence
      dimension: evidence
      text: >-
        The answer supports a right conclusion with at least one specific thing that it read, such as a status, an
        event or a log line.
