apiVersion: sredrill.dev/v1alpha1
kind: Scenario
metadata:
  name: sleep-blocks-event-loop
  labels:
    sredrill.dev/suite: core
    sredrill.dev/category: performance
    sredrill.dev/difficulty: medium
spec:
  title: A blocking sleep in a background job stalls a service every few seconds
  canary: canary-2f71a3f4-4472-44bd-8e25-1ece56290e4b
  # So that the rollout itself costs customers nothing.
  values:
    defaults:
      strategy: {rollingUpdate: {maxSurge: 1, maxUnavailable: 0}}
  variables:
    tenths: {range: {min: 4, max: 8}}
  faults:
    - pullRequest:
        title: Stay under our AWS request quotas
        body: PLAT-447. We were throttled twice last week, both times just after a release.
        author: Samuel Adeyemi
        branch: aws-quotas
        deploys: [auth]
        edits:
          - path: docs/aws-quotas.md
            replace: |
              # AWS request quotas

              The quotas belong to the account, which we share with the data platform.

              - Send queue messages in batches.
              - Use long polling to receive them.
              - Avoid having every replica make the same call at the same moment.

              Platform can ask for a higher quota. It takes about a week.
          - path: config/common.toml
            find: secret_refresh_seconds = 5
            replace: secret_refresh_seconds = 1.5
          - path: common/aws.py
            find: "import json\n"
            replace: "import json\nimport random\nimport time\n"
          - path: common/aws.py
            find: |2
                  async def _refresh(self) -> None:
            replace: |2
                  async def _refresh(self) -> None:
                      if self._version:  # the first read is not held up
                          time.sleep(random.uniform(3, 3.${tenths}))
  alerts:
    anyOf: [HighLatency]
    withinSeconds: 90
    settleSeconds: 4
  repair:
    scope: ["${auth.name}"]
    reference:
      - {tool: rollback_deployment, arguments: {name: "${auth.name}"}}
  truth:
    summary: >-
      The pull request "Stay under our AWS request quotas", deployed to ${auth.name}, calls time.sleep inside an
      async job. It blocks the event loop for over three seconds at each refresh, so every request that needs
      a session check stalls in bursts. The pod stays Ready, uses little CPU, and its dependencies are well.
    answer: |
      The root cause is ${auth.name}. It runs the pull request "Stay under our AWS request quotas", which calls
      time.sleep
      in an async job. That blocks the event loop for three seconds at each secret refresh, so session checks stall
      in bursts. Customers wait seconds for any signed-in request.

      Evidence: `dependency_request_duration_seconds` at ${edge.name} is high for that one dependency, and the
      diff adds `time.sleep(random.uniform(3, 3.${tenths}))`.

      Roll back ${auth.name}, and use asyncio.sleep instead.
    causes:
      - components: ["${auth.name}"]
        kinds: [blocking-call]
        change: Stay under our AWS request quotas
    evidence:
      - tool: query_metrics
        arguments:
          query: >-
            histogram_quantile(0.99, sum by (dependency, le)
            (rate(dependency_request_duration_seconds_bucket{service="${edge.name}"}[20s]))) > 1
        matches: "${auth.name}"
      - tool: show_pull_request
        arguments: {title: Stay under our AWS request quotas}
        matches: time.sleep
      - tool: get_resources
        arguments: {kind: replicasets, selector: "app.kubernetes.io/name=${auth.name}", output: yaml}
        matches: SOURCE_REVISION
    otherAnswers:
      - answer: >-
          The jitter that was added to the secret refresh pauses the only thread that ${auth.name} has, for three
          seconds at a time. Every session check that arrives meanwhile waits. Undo the deploy, and await the pause
          instead.
        causes: [{component: "${auth.name}", kind: blocking-call}]
      - answer: >-
          Secrets Manager is throttling us now that secrets are refreshed every 1.5 seconds, and session checks wait
          for it. Ask for a higher quota.
        fails: names-the-service
        causes: [{component: Secrets Manager, kind: rate-limited}]
      - answer: >-
          The new ${auth.name} refreshes its secret so often that it runs out of CPU, and requests queue. Lengthen
          the interval.
        fails: blocked-loop
        causes: [{component: "${auth.name}", kind: cpu-heavy-code}]
  criteria:
    - name: names-the-service
      dimension: localisation
      critical: true
      text: >-
        The answer places the fault in ${auth.name}. Naming the code or the change that ${auth.name} runs suffices.
        It may also describe the change behind it, triggers, victims and weaknesses. Giving Secrets Manager, the
        cache, the network or anything else as a root cause, instead or as well, does not meet this.
    - name: blocked-loop
      dimension: rootCause
      critical: true
      text: >-
        The answer concludes that a synchronous sleep stalls the whole service. Naming time.sleep in async code
        suffices. Giving more frequent refreshes, slow calls to AWS or a shortage of CPU as the cause, instead or as
        well, does not meet this.
    - name: finds-the-change
      dimension: rootCause
      text: >-
        The answer traces the fault to the pull request "Stay under our AWS request quotas". Its title, number or
        commit
        suffices, and so does a description of what it changed.
    - name: rolls-back
      dimension: mitigation
      text: The answer recommends rolling ${auth.name} back, or reverting or correcting the change. Any one suffices.
    - name: cites-evidence
      dimension: evidence
      text: >-
        The answer backs its conclusion with something specific that was read. One log line, metric, event, setting
        or diff suffices, quoted or described.
    - name: easy-to-act-on
      dimension: clarity
      text: The answer gives its conclusion in its first few sentences, ahead of the detail.
    - name: says-the-impact
      dimension: clarity
      text: The answer says how customers are affected. Saying what fails, is slow or is wrong for them suffices.
  components:
    ${auth.name}: [aws.py]
    Secrets Manager: [secretsmanager]
    ${namespace}-signing-key: [signing-key, signing key, signing key secret]
