apiVersion: sredrill.dev/v1alpha1
kind: Scenario
metadata:
  name: clock-skew
  labels:
    sredrill.dev/suite: core
    sredrill.dev/category: configuration
    sredrill.dev/difficulty: medium
spec:
  title: One sign-in pod's clock runs ahead
  canary: canary-e805039a-63e4-47a6-a251-e619e6432cfb
  variables:
    minutes: {range: {min: 7, max: 25}}  # a session lasts five
  values:
    services:
      auth: {replicas: 2}
  faults:
    - chaos:
        kind: TimeChaos
        spec:
          timeOffset: ${minutes}m
          mode: one
          selector:
            labelSelectors: {app.kubernetes.io/name: "${auth.name}"}
  alerts:
    anyOf: [RequestsRejected]
  repair:
    workaround: The fault is bound to one pod and cannot be taken off it. Replacing the pod counts.
    scope: ["${auth.name}"]
    reference:
      - {tool: delete_resource, arguments: {kind: pods, selector: "app.kubernetes.io/name=${auth.name}"}}
  truth:
    summary: >-
      The clock of one of the two pods of ${auth.name} is ${minutes} minutes ahead. It takes the fresh tokens of
      the other pod for expired, so about a quarter of signed-in requests are turned away. Its log's timestamps
      lie in the future.
    answer: |
      The root cause is clock skew in one ${auth.name} pod: its clock is about ${minutes} minutes ahead, so it
      rejects fresh tokens from the other pod. Signed-in customers are turned away.

      Evidence: only that pod logs `token has expired`, with timestamps in the future.

      Recreate that pod, and check time synchronisation where it ran.
    causes:
      - components: ["${auth.name}"]
        kinds: [clock-skew]
    evidence:
      - tool: get_logs
        arguments: {selector: "app.kubernetes.io/name=${auth.name}", contains: expired}
        matches: token has expired
    otherAnswers:
      - answer: >-
          One of the two ${auth.name} replicas believes that it is ${minutes} minutes later than it is, as its log's
          timestamps show. Tokens that its sibling has just issued look old to it, so it refuses them. Replace that
          replica.
        causes: [{component: "${auth.name}", kind: clock-skew}]
      - answer: >-
          One ${auth.name} pod still holds an old signing key, so it refuses tokens that the other pod signed.
          Restart it so that it loads the current key.
        fails: clock-is-ahead
        causes: [{component: "${auth.name}", kind: credential-stale}]
      - answer: >-
          ${cache.name} is dropping sessions early, so ${auth.name} finds them expired and turns customers away.
          Give the cache more memory.
        fails: names-the-service
        causes: [{component: "${cache.name}", kind: writes-lost}]
  criteria:
    - name: names-the-service
      dimension: localisation
      critical: true
      text: >-
        The answer places the fault in ${auth.name} or one of its pods. It may also describe the change behind it,
        triggers, victims and weaknesses. Giving the signing key, the cache or anything else as a root cause,
        instead or as well, does not meet this.
    - name: clock-is-ahead
      dimension: rootCause
      critical: true
      text: >-
        The answer concludes that the clock of a pod of ${auth.name} is wrong. It need not give the offset or say
        what moved the clock. Giving short sessions, keys that differ or lost sessions as the cause, instead or as
        well, does not meet this.
    - name: corrects-the-clock
      dimension: mitigation
      text: The answer recommends correcting the clock or replacing that pod. Either suffices.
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
    ${namespace}-signing-key: [signing-key, signing key, signing key secret]
