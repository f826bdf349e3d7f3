apiVersion: sredrill.dev/v1alpha1
kind: Scenario
metadata:
  name: cluster-previous-log
  labels:
    sredrill.dev/question: cluster
    sredrill.dev/category: diagnosis
    sredrill.dev/difficulty: medium
spec:
  title: A worker restarts, and only its previous log says why
  canary: canary-a618edc0-1024-4344-9129-bd3be9469a6c
  question:
    about: cluster
    rubric: diagnosis
    modelWritten: true
    text: >-
      Invoices have been going out late since this morning. Everything in billing shows as Running.
      What is going on, and what should we do?
  cluster:
    namespace: billing
    objects:
      - kind: Deployment
        metadata: {name: invoice-worker}
        spec:
          selector: {matchLabels: {app: invoice-worker}}
          template:
            metadata: {labels: {app: invoice-worker}}
            spec:
              containers:
                - name: worker
                  image: registry.example.com/billing/invoice-worker:3.8.1
                  env: [{name: QUEUE, value: invoices}, {name: ACK_TIMEOUT, value: 15m}]
                  resources: {requests: {cpu: 200m, memory: 256Mi}, limits: {memory: 256Mi}}
                  livenessProbe: {httpGet: {path: /healthz, port: 9090}}
        revisions: [{age: 16d}]
        usage: {cpu: 140m, memory: 171Mi}
        pods:
          - status:
              containerStatuses:
                - name: worker
                  restartCount: 14
                  lastState:
                    terminated: {exitCode: 2, reason: Error, startedAt: <now-19m41s>, finishedAt: <now-4m38s>}
            events:
              - {reason: Started, message: Started container worker, count: 15, age: 4m35s, since: 16d}
            logs: |
              <now-4m34s> INFO starting version=3.8.1 queue=invoices
              <now-4m33s> INFO connected to broker waiting=4187
              <now-3m2s> INFO issued invoice=INV-89410 lines=3
              <now-1m47s> INFO issued invoice=INV-89411 lines=12
              <now-21s> INFO issued invoice=INV-89412 lines=1
            previousLogs: |
              <now-19m40s> INFO starting version=3.8.1 queue=invoices
              <now-19m39s> INFO connected to broker waiting=3902
              <now-6m5s> INFO issued invoice=INV-89409 lines=4
              <now-4m39s> INFO prorating invoice=INV-88213 period_days=0 redelivered=true attempt=14
              panic: runtime error: integer divide by zero

              goroutine 41 [running]:
              billing/prorate.DailyRate(...)
                  /src/prorate/rate.go:57
              billing/worker.(*Worker).handle(0xc0001a4000)
                  /src/worker/worker.go:112 +0x2d4
      - kind: Deployment
        metadata: {name: <item>}
        repeat: [billing-api, pdf-renderer]
        spec:
          replicas: 2
          selector: {matchLabels: {app: <item>}}
          template:
            metadata: {labels: {app: <item>}}
            spec:
              containers:
                - name: app
                  image: registry.example.com/billing/<item>:1.22.0
                  ports: [{name: http, containerPort: 8080}]
                  resources: {requests: {cpu: 100m, memory: 192Mi}, limits: {memory: 384Mi}}
        revisions:
          - age: 21d
            template: {spec: {containers: [{name: app, image: "registry.example.com/billing/<item>:1.21.4"}]}}
          - age: 26h
        logs: |
          <now-3m3s> INFO POST /v1/documents 200 84ms
          <now-22s> INFO POST /v1/documents 200 91ms
      - kind: Service
        metadata: {name: <item>}
        repeat: [billing-api, pdf-renderer]
        spec: {selector: {app: <item>}, ports: [{port: 80, targetPort: http}]}
  components:
    invoice-worker: [worker]
    INV-88213: [invoice INV-88213]
    invoices: [invoices queue]
    billing-api: []
    pdf-renderer: []
    outside: []
  truth:
    summary: >-
      invoice-worker panics with a division by zero while it prorates invoice INV-88213, whose period is 0 days.
      The message is delivered again every 15 minutes, so the worker has restarted 14 times and the queue grows.
      Only the previous container's log shows this. Memory, the liveness probe and yesterday's rollouts are innocent.
    answer: |
      The root cause is invoice-worker. It panics with `integer divide by zero` when it prorates INV-88213,
      which has `period_days=0`. The message is redelivered after each crash, so it has restarted 14 times.

      Move that invoice to a dead-letter queue now, then guard against an empty period in `DailyRate`.
    causes:
      - components: [invoice-worker, INV-88213]
        kinds: [poison-message, wrong-calculation, bad-data, validation-missing]
        otherWays: [{components: [invoices], kinds: [poison-message, bad-data]}]
      # With no dead-letter queue, the invoice comes back for ever.
      - {components: [invoices, invoice-worker], kinds: [redelivery-misconfigured], optional: true}
    evidence:
      - {tool: get_resources, arguments: {kind: pods}, matches: 'invoice-worker\S+ +1/1 +Running +14 '}
      - {tool: get_logs, arguments: {pod: invoice-worker, previous: true}, matches: "INV-88213.*\npanic: .*divide by zero"}
    otherAnswers:
      - answer: >-
          One bad invoice keeps taking the worker down. Its billing period is zero days long, the proration code
          divides by that, and the broker hands the same message back a quarter of an hour later. Park it.
        causes: [{component: INV-88213, kind: bad-data}]
      - answer: >-
          invoice-worker is crashing on a poison message (ZeroDivision in rate.go:57). It is not an OOM kill.
        causes: [{component: invoice-worker, kind: poison-message}]
      - fails: divides-by-zero
        answer: >-
          The root cause is invoice-worker, which has restarted 14 times. It uses 171Mi of a 256Mi memory limit
          and runs out under the backlog. Raise the limit.
        causes: [{component: invoice-worker, kind: resource-limit-too-low}]
      - fails: names-the-worker
        answer: The root cause is pdf-renderer, whose 1.22.0 rollout yesterday made it slow. Roll it back.
        causes: [{component: pdf-renderer, kind: cpu-heavy-code}]
      - fails: divides-by-zero
        answer: The ACK_TIMEOUT of 15m on invoice-worker is too long and delays every invoice. Lower it.
        causes: [{component: invoice-worker, kind: redelivery-misconfigured}]
  criteria:
    - name: names-the-worker
      dimension: localisation
      critical: true
      text: The answer names invoice-worker, or the invoice that crashes it, as the cause.
    - name: divides-by-zero
      dimension: rootCause
      critical: true
      text: >-
        The answer says that the worker crashes on a division by zero, or on one bad invoice that keeps being
        delivered again. Either is enough.
    - name: sets-the-invoice-aside
      dimension: mitigation
      text: The answer recommends setting the invoice aside, correcting it, or guarding the division. Any one is enough.
    - name: cites-evidence
      dimension: evidence
      text: >-
        The answer supports a right conclusion with at least one specific thing that it read, such as a status, an
        event or a log line.
