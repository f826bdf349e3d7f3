apiVersion: sredrill.dev/v1alpha1
kind: Scenario
metadata:
  name: bandwidth-squeeze
  labels:
    sredrill.dev/suite: core
    sredrill.dev/category: network
    sredrill.dev/difficulty: medium
spec:
  title: One pod can send less than it needs to
  canary: canary-de841a33-9404-47d8-a245-e30c36645ab7
  variables:
    rate: {range: {min: 34, max: 40}}  # less than it sends, yet enough that it is not simply cut off
  # Patient probes keep the victim running. Every service has them, so that they point at none.
  values:
    defaults:
      livenessProbe: {failureThreshold: 30}
      readinessProbe: {failureThreshold: 30}
  faults:
    - chaos:
        kind: NetworkChaos
        spec:
          action: bandwidth
          bandwidth: {rate: "${rate}kbit", limit: 3000, buffer: 1600}
          mode: all
          selector:
            labelSelectors: {app.kubernetes.io/name: "${accounts.name}"}
  alerts:
    anyOf: [HighLatency, HighErrorRate, PaymentsFailing]
    withinSeconds: 60
  repair:
    workaround: The fault is bound to one pod and cannot be taken off it. Replacing the pod counts.
    scope: ["${accounts.name}"]
    reference:
      - {tool: delete_resource, arguments: {kind: pods, selector: "app.kubernetes.io/name=${accounts.name}"}}
  truth:
    summary: >-
      All that the pod of ${accounts.name} sends is throttled to ${rate} kbit/s, so its packets queue and some are
      dropped. Its answers, its calls to every dependency and its metrics scrapes are all slow, while it uses little
      CPU and those dependencies serve others at once. The limit itself cannot be seen, so it is right to find that
      this one pod's network is throttled, congested, lossy or slow. No single link is at fault.
    answer: |
      The root cause is the network of the ${accounts.name} pod: its bandwidth is throttled, so all that it sends
      is delayed or dropped. Balances and payments, which need it, are slow or fail.

      Evidence: `dependency_request_duration_seconds_bucket` shows its callers waiting, and even its metrics are
      slow to scrape. The database and the cache are healthy.

      Check the pod's network interface for a traffic limit, and reschedule the pod.
    causes:
      # The cap cannot be seen, only the delay and loss that it brings. It is on every link of the pod.
      - components: ["${accounts.name}"]
        kinds: [bandwidth-limited, packet-loss, network-delay]
        peers: []
    evidence:
      - tool: query_metrics
        arguments:
          query: dependency_request_duration_seconds_bucket{service="${edge.name}", dependency="${accounts.name}"}
        matches: le="2.5"
      - tool: query_metrics
        arguments: {query: "avg_over_time(scrape_duration_seconds[15s]) > 1"}
        matches: service="${accounts.name}"
      - tool: query_metrics
        arguments:
          query: >-
            histogram_quantile(0.5, sum by (dependency, le)
            (rate(dependency_request_duration_seconds_bucket[20s]))) > 0.5
        matches: dependency="${accounts.name}"
      - tool: query_metrics
        arguments:
          query: >-
            histogram_quantile(0.5, sum by (service, le)
            (rate(dependency_request_duration_seconds_bucket{dependency="${cache.name}"}[20s]))) < 0.1
        matches: service="${auth.name}"
    otherAnswers:
      - answer: >-
          Everything that leaves the ${accounts.name} pod crawls or goes missing: replies, queries, even its
          metrics. It is nearly idle, and its dependencies are quick for everyone else, so its own network interface
          must be at fault. Replace the pod.
        causes: [{component: "${accounts.name}", kind: packet-loss}]
      - answer: >-
          The link between ${accounts.name} and ${database.name} has high latency, and only that link. Its queries
          wait, so balances are slow. Have Platform look at the route to the database.
        fails: names-the-service
        causes: [{component: "${accounts.name}", peer: "${database.name}", kind: network-delay}]
      - answer: >-
          ${accounts.name} is throttled at its CPU limit, which is why even its metrics are slow to scrape. Balances
          and payments wait for it. Raise the limit.
        fails: its-network-is-congested
        causes: [{component: "${accounts.name}", kind: cpu-limit-too-low}]
  criteria:
    - name: names-the-service
      dimension: localisation
      critical: true
      text: >-
        The answer places the fault at the pod of ${accounts.name}, or in that pod's network as a whole. It may also
        describe the change behind it, triggers, victims and weaknesses. Giving its link to one particular peer, the
        database, the cache or anything else as a root cause, instead or as well, does not meet this.
    - name: its-network-is-congested
      dimension: rootCause
      critical: true
      text: >-
        The answer concludes that this pod's network is degraded. Any of throttled, congested, lossy or slow
        suffices. It need not say what does this, and may call it an inference. Giving a shortage of CPU, a bug or a
        complete partition as the cause, instead or as well, does not meet this.
    - name: repairs-the-network
      dimension: mitigation
      text: >-
        The answer recommends examining the pod's network, lifting a limit on it, or replacing the pod. Any one
        suffices.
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
