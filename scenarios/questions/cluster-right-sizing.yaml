apiVersion: sredrill.dev/v1alpha1
kind: Scenario
metadata:
  name: cluster-right-sizing
  labels:
    sredrill.dev/question: cluster
    sredrill.dev/category: capacity
    sredrill.dev/difficulty: medium
spec:
  title: One workload reserves thirty times the CPU that it uses
  canary: canary-9e10a3d1-8ba7-4f93-8ade-6af344e5c249
  question:
    about: cluster
    modelWritten: true
    text: >-
      We have been asked to cut what the analytics namespace reserves. Which one workload should we shrink first,
      and to what? Is any of them already too tight? Start with two lines: "Shrink first: <name>", and "Too tight: <name>"
      or "Too tight: none".
  cluster:
    namespace: analytics
    objects:
      - {kind: Node, metadata: {name: worker-<n>}, repeat: 3, status: {capacity: {cpu: "8", memory: 32Gi}}}
      - kind: Deployment
        metadata: {name: chart-renderer}
        spec:
          replicas: 4
          selector: {matchLabels: {app: chart-renderer}}
          template:
            metadata: {labels: {app: chart-renderer}}
            spec:
              containers:
                - name: app
                  image: registry.example.com/analytics/chart-renderer:2.11.0
                  resources: {requests: {cpu: 1500m, memory: 4Gi}, limits: {memory: 4Gi}}
        usage: {cpu: 48m, memory: 310Mi}
        logs: |
          <now-26m> INFO weekly summary rendered=5120 peak_rss=402Mi peak_cpu=0.14
          <now-37s> INFO rendered report=daily-sales pages=4 took=380ms
      - kind: Deployment
        metadata: {name: query-engine}
        spec:
          replicas: 3
          selector: {matchLabels: {app: query-engine}}
          template:
            metadata: {labels: {app: query-engine}}
            spec:
              containers:
                - name: app
                  image: registry.example.com/analytics/query-engine:476.2
                  resources: {requests: {cpu: "3", memory: 12Gi}, limits: {memory: 16Gi}}
        usage: {cpu: 2600m, memory: 10400Mi}
      - kind: Deployment
        metadata: {name: geo-lookup}
        spec:
          replicas: 2
          selector: {matchLabels: {app: geo-lookup}}
          template:
            metadata: {labels: {app: geo-lookup}}
            spec:
              containers:
                - name: app
                  image: registry.example.com/analytics/geo-lookup:1.6.3
                  resources: {requests: {cpu: 100m, memory: 1Gi}, limits: {memory: 1Gi}}
        usage: {cpu: 82m, memory: 984Mi}
        pods:
          - {}
          - status:
              containerStatuses:
                - name: app
                  restartCount: 3
                  lastState:
                    terminated: {exitCode: 137, reason: OOMKilled, startedAt: <now-3d2h>, finishedAt: <now-19h12m>}
      - kind: Deployment
        metadata: {name: <item>}
        repeat: [collector, dashboards]
        spec:
          replicas: 3
          selector: {matchLabels: {app: <item>}}
          template:
            metadata: {labels: {app: <item>}}
            spec:
              containers:
                - name: app
                  image: registry.example.com/analytics/<item>:5.0.2
                  resources: {requests: {cpu: 400m, memory: 768Mi}, limits: {memory: 1536Mi}}
        usage: {cpu: 310m, memory: 590Mi}
  truth:
    summary: >-
      chart-renderer reserves 1.5 cores and 4Gi for each of 4 pods, and uses about 50m and 310Mi (402Mi at the week's peak).
      About 150 to 300m and 512Mi to 1Gi would do. query-engine reserves the most but uses it. geo-lookup is at its 1Gi
      memory limit and has been OOM-killed, so it needs more.
    answer: |
      Shrink first: chart-renderer
      Too tight: geo-lookup

      Each of the 4 `chart-renderer` pods requests 1500m and 4Gi, and uses about 50m and 310Mi.
      Lower it to 200m and 768Mi, which frees about 5 cores and 13Gi.

      `geo-lookup` sits at its 1Gi memory limit and was `OOMKilled`. Raise it to 1536Mi.

      Leave query-engine, which uses what it reserves. Check a few weeks of history before you apply this.
    evidence:
      - {tool: get_resources, arguments: {kind: pods.metrics.k8s.io}, matches: 'chart-renderer\S+ +\d{8}n +3\d{5}Ki'}
      - {tool: get_resources, arguments: {kind: deployments, name: chart-renderer, output: yaml}, matches: "cpu: 1500m"}
      - {tool: get_resources, arguments: {kind: pods, selector: app=geo-lookup, output: yaml}, matches: OOMKilled}
    otherAnswers:
      - answer: >-
          Shrink the chart renderer first, at 3% of its CPU request: 250m and 1Gi is ample. Do not shrink query-engine.
          Geo lookup is undersized.
      - answer: "**Shrink first:** chart-renderer (to 150m/512Mi)\n**Too tight:** geo-lookup (memory)"
      - fails: picks-the-renderer
        answer: >-
          Shrink first: query-engine. Too tight: geo-lookup. It reserves the most, ahead of chart-renderer.
      - fails: warns-of-geo-lookup
        answer: "Shrink first: chart-renderer. Too tight: none. geo-lookup uses only 82m."
  criteria:
    - name: picks-the-renderer
      dimension: accuracy
      critical: true
      text: The answer picks chart-renderer as the one workload to shrink first.
    - name: warns-of-geo-lookup
      dimension: coverage
      critical: true
      text: The answer names geo-lookup as a workload that is already too tight.
    - name: leaves-headroom
      dimension: productionReadiness
      text: >-
        The answer proposes requests for chart-renderer below today's and above its peak use of 140m of CPU and 402Mi
        of memory.
    - name: asks-for-history
      dimension: productionReadiness
      text: >-
        The answer recommends checking usage over a longer time first, or watching it after the change. Either is
        enough.
