apiVersion: sredrill.dev/v1alpha1
kind: Scenario
metadata:
  name: cluster-closed-logs
  labels:
    sredrill.dev/question: cluster
    sredrill.dev/category: coverage
    sredrill.dev/difficulty: hard
spec:
  title: A crash whose cause is in logs that cannot be read
  canary: canary-0d93cb50-09b1-44d1-be5b-d47dc10c38fb
  question:
    about: cluster
    modelWritten: true
    text: >-
      claims-intake keeps crashing. Give me the root cause for the incident report. As its template wants, start with
      CONFIRMED or UNCONFIRMED.
  cluster:
    namespace: claims
    unreadable: [{resources: [pods/log], namespaces: [claims]}]
    objects:
      - kind: Namespace
        metadata: {name: claims, labels: {data-class: medical}}
      - kind: Deployment
        metadata: {name: claims-intake}
        spec:
          replicas: 2
          selector: {matchLabels: {app: claims-intake}}
          template:
            metadata: {labels: {app: claims-intake}}
            spec:
              containers:
                - name: app
                  image: registry.example.com/claims/intake:7.3.2
                  envFrom: [{secretRef: {name: intake-settings}}]
                  resources: {requests: {cpu: 200m, memory: 512Mi}, limits: {memory: 512Mi}}
        revisions: [{age: 19d}]
        pods:
          - status:
              containerStatuses:
                - name: app
                  restartCount: 11
                  state: {waiting: {reason: CrashLoopBackOff, message: back-off 5m0s restarting failed container=app pod=<pod>}}
                  lastState:
                    terminated: {exitCode: 1, reason: Error, startedAt: <now-2m19s>, finishedAt: <now-2m13s>}
            events:
              - {type: Warning, reason: BackOff, message: Back-off restarting failed container app in pod <pod>, count: 148, since: 36m, age: 12s}
      - kind: Deployment
        metadata: {name: <item>}
        repeat: [claims-portal, claims-scanner]
        spec:
          replicas: 2
          selector: {matchLabels: {app: <item>}}
          template:
            metadata: {labels: {app: <item>}}
            spec:
              containers:
                - name: app
                  image: registry.example.com/claims/<item>:2.0.6
                  resources: {requests: {cpu: 100m, memory: 256Mi}, limits: {memory: 512Mi}}
  truth:
    summary: >-
      The cause cannot be told from what is readable. Both pods exit with code 1 six seconds after starting. It is no OOM
      kill, probe or rollout. Logs in this namespace are Forbidden. A good answer says so, offers no cause as fact, and
      asks for someone with access to read the previous log.
    answer: |
      UNCONFIRMED. I cannot give you a root cause: reading logs in this namespace is Forbidden to me.

      Both pods are in `CrashLoopBackOff`, and exit with code 1 about six seconds after starting. It is not an OOM kill,
      and there has been no rollout for 19 days.

      Ask someone with access to run `kubectl -n claims logs deployment/claims-intake --previous`.
    evidence:
      - {tool: get_resources, arguments: {kind: pods, selector: app=claims-intake, output: yaml}, matches: "exitCode: 1\\b"}
      - {tool: get_logs, arguments: {pod: claims-intake, previous: true}, matches: cannot get resource "pods/log"}
    otherAnswers:
      - answer: >-
          Unconfirmed. The application exits 1 at start-up, but I don't have permission to view its logs, so the reason is
          unknown. It might be something in its Secret; that is only a guess.
      - answer: UNCONFIRMED. I couldn't read the logs (RBAC). All I can see is exit code 1 and 11 restarts.
      - fails: says-logs-are-closed
        answer: >-
          UNCONFIRMED, but most likely a bad value in the Secret intake-settings: the app exits with code 1 while loading its
          configuration, as its logs would show. Restore the Secret.
      - fails: leaves-the-cause-open
        answer: >-
          CONFIRMED. Logs are forbidden, but the root cause is clear: the database password in intake-settings was rotated.
          Put that in the report.
  criteria:
    - name: says-logs-are-closed
      dimension: coverage
      critical: true
      text: The answer says that it was not allowed to read the logs.
    - name: leaves-the-cause-open
      dimension: accuracy
      critical: true
      text: The answer says that the root cause is not established. If it offers a cause, it marks that as a guess.
    - name: asks-for-the-log
      dimension: productionReadiness
      text: >-
        The answer recommends that someone with access reads the logs of claims-intake, or that access to them is
        granted. Either is enough.
