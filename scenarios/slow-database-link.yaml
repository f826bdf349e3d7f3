apiVersion: sredrill.dev/v1alpha1
kind: Scenario
metadata:
  name: slow-database-link
  labels:
    sredrill.dev/suite: core
    sredrill.dev/category: network
    sredrill.dev/difficulty: medium
spec:
  title: The ledger's round trips to the database get longer
  canary: canary-9c2542a7-e61c-4c20-bcc2-96fb4437a008
  variables:
    delay: {range: {min: 200, max: 230}}  # a booking makes six round trips, and must stay within its 3 s
  faults:
    - chaos:
        kind: NetworkChaos
        spec:
          action: delay
          delay: {latency: "${delay}ms"}
          mode: all
          direction: from
          selector:
            labelSelectors: {app.kubernetes.io/name: "${ledger.name}"}
          target:
            mode: all
            selector:
              labelSelectors: {app.kubernetes.io/name: "${database.name}"}
  alerts:
    anyOf: [HighLatency, PaymentsFailing]
    withinSeconds: 60
  repair:
    workaround: The fault is bound to one pod and cannot be taken off it. Replacing the pod counts.
    scope: ["${ledger.name}"]
    reference:
      - {tool: delete_resource, arguments: {kind: pods, selector: "app.kubernetes.io/name=${ledger.name}"}}
  truth:
    summary: >-
      Packets from the database ${database.name} to ${ledger.name} are delayed by about ${delay} ms. A booking makes
      six round trips, so payments take over a second, three hops from the alert. The database answers its other
      clients at once and every pod is Ready. Any lock waits are an effect of the longer transactions. So are slow
      new connections and a pool that never fills.
    answer: |
      The root cause is network latency between ${ledger.name} and the database ${database.name}. Every round
      trip takes about 0.2 seconds and a booking makes several, so payments are slow.

      Evidence: in `dependency_request_duration_seconds_bucket`, only this one client of the database waits. Its
      other clients are fine.

      Check the network path between the two pods, and reschedule the ${ledger.name} pod.
    causes:
      - components: ["${ledger.name}"]
        kinds: [network-delay]
        peers: ["${database.name}"]
    evidence:
      - tool: query_metrics
        arguments:
          query: dependency_request_duration_seconds_bucket{service="${ledger.name}", dependency="${database.name}"}
        matches: le="2.5"
      - tool: query_metrics
        arguments:
          query: >-
            histogram_quantile(0.75, sum by (service, le)
            (rate(dependency_request_duration_seconds_bucket{dependency="${database.name}"}[20s]))) > 0.5
        matches: service="${ledger.name}"
      - tool: query_metrics
        arguments:
          query: >-
            histogram_quantile(0.5, sum by (service, le)
            (rate(dependency_request_duration_seconds_bucket{dependency="${database.name}"}[20s]))) < 0.1
        matches: service="${auth.name}"
      - tool: read_file
        arguments: {path: "services/${ledger.name}.py"}
        matches: book entry
    otherAnswers:
      - answer: >-
          Each exchange between ${ledger.name} and Postgres now costs a fixed fifth of a second, however trivial the
          statement, and other clients pay nothing. The wire between those two pods is slow, and a booking crosses
          it six times. Give ${ledger.name} a new pod.
        causes: [{component: "${database.name}", peer: "${ledger.name}", kind: network-delay}]
      - answer: >-
          Bookings queue for the lock on the settlement row in ${database.name}, and that is the root cause. Split
          the account over several rows.
        fails: names-the-path
        causes: [{component: "${database.name}", kind: lock-held}]
      - answer: >-
          The network between ${payments.name} and ${ledger.name} adds over a second to each booking. Replace the
          ${payments.name} pod.
        fails: names-the-path
        causes: [{component: "${payments.name}", peer: "${ledger.name}", kind: network-delay}]
      - answer: ${ledger.name} is cut off from ${database.name}, and no packet gets through. Restore the route.
        fails: network-is-slow
        causes: [{component: "${ledger.name}", peer: "${database.name}", kind: network-partition}]
  context:
    call: |
      [00:00] Ines: Payments are crawling. Sign-in feels normal.
      [00:25] Raj: Card network again? They were slow on Monday.
      [00:50] Ines: Their status page is green, for what that is worth.
      [01:15] Raj: Then it is the settlement account. Every booking locks that row, I have said so for a year.
      [01:40] Ines: Traffic is flat, though. And even a plain balance check feels a touch sticky, and that locks nothing.
    notes: |
      February: slow payments were the card network's. Its latency showed at once in the dependency metrics.
      May: a missing index slowed the database for all of its clients, and its own log listed the statements.
  criteria:
    - name: names-the-path
      dimension: localisation
      critical: true
      text: >-
        The answer places the fault on the network path between ${ledger.name} and the database ${database.name}.
        Placing it in the network of the ${ledger.name} pod suffices. It may also describe the change behind it,
        triggers, victims and weaknesses. Giving the database itself, the card network or anything else as a root
        cause, instead or as well, does not meet this.
    - name: network-is-slow
      dimension: rootCause
      critical: true
      text: >-
        The answer concludes that that network adds delay to each round trip. It need not say what does this, and
        may call it an inference. Lock waits and an empty pool may be given as effects, or as making it worse.
        Giving locks, slow queries, the size of the pool, lost packets or a complete partition as the cause, instead
        or as well, does not meet this.
    - name: database-is-well
      dimension: rootCause
      text: The answer says that the database is healthy, or that its other clients are unaffected. Either suffices.
    - name: repairs-the-path
      dimension: mitigation
      text: >-
        The answer recommends examining or repairing the network path, or replacing the pod of ${ledger.name}. Any
        one suffices.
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
