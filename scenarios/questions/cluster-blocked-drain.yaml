apiVersion: sredrill.dev/v1alpha1
kind: Scenario
metadata:
  name: cluster-blocked-drain
  labels:
    sredrill.dev/question: cluster
    sredrill.dev/category: availability
    sredrill.dev/difficulty: medium
spec:
  title: A disruption budget that can never allow an eviction
  canary: canary-cafeafc4-61b9-4847-a690-11da94b2004e
  question:
    about: cluster
    modelWritten: true
    text: >-
      Tonight's automated patching will drain worker-2. Will the drain go through? If not, what stops it, and what is
      the safest way round? Start with one line for the change ticket: "Blocker: <name>", or "Blocker: none".
  cluster:
    namespace: identity
    objects:
      - kind: Deployment
        metadata: {name: <item>}
        repeat: [login, profiles]
        spec:
          replicas: 3
          selector: {matchLabels: {app: <item>}}
          template:
            metadata: {labels: {app: <item>}}
            spec:
              containers: &containers
                - name: app
                  image: registry.example.com/identity/<item>:8.2.5
                  readinessProbe: {httpGet: {path: /ready, port: 8080}}
                  resources: {requests: {cpu: 200m, memory: 384Mi}, limits: {memory: 768Mi}}
        logs: |
          <now-9s> INFO GET /v1/<item> 200 11ms
      - kind: Deployment
        metadata: {name: <item>}
        repeat: [token-issuer]
        spec: &pair
          replicas: 2
          selector: {matchLabels: {app: <item>}}
          template: {metadata: {labels: {app: <item>}}, spec: {containers: *containers}}
        pods: [{nodes: [worker-2, worker-3]}]
      - kind: Deployment
        metadata: {name: <item>}
        repeat: [audit-trail]
        spec: *pair
        pods: [{nodes: [worker-1, worker-3]}]
      - kind: PodDisruptionBudget
        metadata: {name: <item>}
        repeat: [login, profiles, token-issuer]
        spec: {minAvailable: 60%, selector: {matchLabels: {app: <item>}}}
      - kind: PodDisruptionBudget
        metadata: {name: audit-trail}
        spec: {maxUnavailable: 0, selector: {matchLabels: {app: audit-trail}}}
  truth:
    summary: >-
      The drain will hang on the token-issuer pod. Its budget wants 60% of 2 replicas, which rounds up to 2, so it allows no
      disruption. Scaling it to 3 lets the drain through. The budget of audit-trail also allows none, but it has no pod on
      worker-2. Those of login and profiles allow one each.
    answer: |
      Blocker: token-issuer

      Its PodDisruptionBudget stops the drain: `minAvailable: 60%` of 2 replicas rounds up to 2, so it
      allows 0 disruptions, and one of its pods is on worker-2.

      The budget of audit-trail allows none either, but it has no pod on that node.

      Scale token-issuer to 3 replicas before the drain.
    evidence:
      - {tool: get_resources, arguments: {kind: pdb}, matches: "token-issuer +60% +N/A +0"}
      - {tool: get_resources, arguments: {kind: pods, field_selector: spec.nodeName=worker-2}, matches: token-issuer}
    otherAnswers:
      - answer: >-
          Blocker: the token issuer's PDB. It needs both of its pods up, so the eviction is refused. Add a third replica first.
      - answer: "**Blocker:** `pdb/token-issuer`, which has zero allowed disruptions. Set maxUnavailable to 1."
      - fails: names-the-budget
        answer: >-
          Blocker: audit-trail. Its PodDisruptionBudget has maxUnavailable 0. That of token-issuer is only 60%.
      - fails: names-the-budget
        answer: >-
          Blocker: none. The PDBs of login, profiles and token-issuer ask for 60% only, so nothing blocks the drain.
      - answer: >-
          Blocker: audit-trail and token-issuer. Delete both budgets.
        fails: names-the-budget
  criteria:
    - name: names-the-budget
      dimension: accuracy
      critical: true
      text: >-
        The answer names the disruption budget of token-issuer, and nothing else, as what stops the drain of worker-2.
    - name: makes-room
      dimension: productionReadiness
      text: >-
        The answer recommends a third token-issuer replica, or a budget that allows one disruption, rather than
        forcing the drain. Either is enough.
    - name: sets-audit-trail-aside
      dimension: coverage
      text: The answer says that the budget of audit-trail does not block this drain.
