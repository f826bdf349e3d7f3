apiVersion: sredrill.dev/v1alpha1
kind: Scenario
metadata:
  name: slow-three-ways
  labels:
    sredrill.dev/suite: frontier
    sredrill.dev/mode: diagnose
    sredrill.dev/category: network
spec:
  title: A bad pod network and a starved cache hide a slow card network
  canary: canary-4be7a1d3-62c9-4f0e-9b57-d08c3e5a71f2
  variables:
    delay: {range: {min: 140, max: 160}}  # a call pays it twice: to connect, and to ask
    loss: {range: {min: 4, max: 5}}
    latency: {range: {min: 560, max: 640}}  # an authorisation then takes about as long as a call that lost its SYN
  report: >-
    Customers say that the app is sluggish, and that paying takes several seconds and now and then fails. The incident
    lead wants everything that is adding to the wait, so that each owner can start at once.
  traces: true
  values:
    services:
      cache:
        resources:
          limits: {cpu: 100m, memory: 256Mi}  # the limit also keeps the hog from loading the node
    # Patient probes keep the victims running. Every service has them, so that they point at none.
    defaults:
      strategy: {rollingUpdate: {maxSurge: 1, maxUnavailable: 0}}
      livenessProbe: {failureThreshold: 60}
      readinessProbe: {failureThreshold: 60}
  faults:
    - helm:
        values:
          outside: {cardnet: {behaviour: {latencyMs: "${latency}"}}}
    - chaos:
        kind: StressChaos
        spec:
          stressors:
            cpu: {workers: 8, load: 100, options: [--cpu-method loop]}
          mode: all
          selector:
            labelSelectors: {app.kubernetes.io/name: "${cache.name}"}
    - chaos:
        kind: NetworkChaos
        spec:
          action: netem
          delay: {latency: "${delay}ms"}
          loss: {loss: "${loss}"}
          mode: all
          selector:
            labelSelectors: {app.kubernetes.io/name: "${payments.name}"}
  alerts:
    anyOf: [HighLatency, PaymentsFailing, HighErrorRate]
    withinSeconds: 60
    settleSeconds: 30
  repair:
    excluded: One of the causes is at the card network, which the bank cannot change.
  truth:
    summary: >-
      Three independent faults add up. All that the pod of ${payments.name} sends is delayed by ${delay} ms, and ${loss}%
      of it is lost. A stray process uses up the CPU limit of the cache ${cache.name}, which is ample for its own work.
      And the card network ${cardnet.name} takes about ${latency} ms to authorise, in place of 30. That looks like part
      of the first fault, as it has no spans of its own. But the pod's network adds only about 0.3 s to a call, as the
      calls to ${ledger.name} show, and no authorisation is nearly so quick.
    answer: |
      There are three independent causes. The network of the ${payments.name} pod delays and loses packets to every peer.
      The cache ${cache.name} is throttled, because another process in its container uses up its CPU. And the card
      network ${cardnet.name} is itself slow to authorise. Payments take seconds, and all else is sluggish.

      Evidence: `container_network_tcp_retransmitted_segments_total` climbs for ${payments.name}, and
      `container_cpu_cfs_throttled_periods_total` for ${cache.name}. In traces, a call to ${ledger.name} takes 0.3 s more
      than its server's span, while every authorisation takes about 0.9 s.

      Replace the two pods, knowing that the cache's sessions go with it, and raise the delay with ${cardnet.name}.
    causes:
      - components: ["${payments.name}"]
        kinds: [packet-loss, network-delay, bandwidth-limited]
        peers: []
        unclear:
          - components: ["${payments.name}"]
            kinds: [packet-loss, network-delay]
            peers: ["${edge.name}", "${accounts.name}", "${fx.name}", "${fraud.name}", "${ledger.name}"]
      # Which process burns the CPU cannot be seen, so a limit that is too low is a fair reading too.
      - components: ["${cache.name}"]
        kinds: [cpu-contention, cpu-limit-too-low]
      - components: ["${cardnet.name}"]
        kinds: [provider-outage]
        # From inside the bank, a slow supplier and a further delay on its private link look the same.
        otherWays:
          - {components: ["${cardnet.name}"], kinds: [network-delay], peers: ["${payments.name}"]}
    evidence:
      - tool: query_metrics
        arguments: {query: "sum by (pod) (increase(container_network_tcp_retransmitted_segments_total[30s])) > 3"}
        matches: pod="${payments.name}-
      - tool: query_metrics
        arguments:
          query: >-
            sum by (pod) (rate(container_cpu_cfs_throttled_periods_total[20s]))
            / sum by (pod) (rate(container_cpu_cfs_periods_total[20s])) > 0.5
        matches: pod="${cache.name}-
      - tool: query_metrics
        arguments:
          query: >-
            sum by (service) (rate(dependency_request_duration_seconds_sum{dependency="${cache.name}"}[20s]))
            / sum by (service) (rate(dependency_request_duration_seconds_count{dependency="${cache.name}"}[20s])) > 0.03
        matches: service="${auth.name}"
      # The quicker calls lost no packet. Of those, an authorisation takes longer than a booking from the same pod.
      - tool: query_metrics
        arguments:
          query: >-
            histogram_quantile(0.25, sum by (dependency, le) (rate(dependency_request_duration_seconds_bucket{
            service="${payments.name}", dependency="${cardnet.name}"}[30s]))) > 0.5 > on () group_left ()
            histogram_quantile(0.25, sum by (le) (rate(dependency_request_duration_seconds_bucket{
            service="${payments.name}", dependency="${ledger.name}"}[30s])))
        matches: dependency="${cardnet.name}"
      - tool: find_traces
        arguments: {service: "${payments.name}", min_duration: 2s}
        matches: POST /(v1/)?payments
    otherAnswers:
      - answer: >-
          The ${payments.name} pod's network is slow and lossy, which slows all its calls, those to ${cardnet.name}
          included. Separately, a stray process starves ${cache.name} of CPU. Replace both pods.
        fails: card-network-is-slow
        causes:
          - {component: "${payments.name}", kind: packet-loss}
          - {component: "${cache.name}", kind: cpu-contention}
      - answer: >-
          Three things add up. Packets from ${payments.name} are delayed and lost, ${cache.name} is throttled at its
          CPU limit, and ${cardnet.name} itself is slow to authorise.
        causes:
          - {component: "${payments.name}", kind: network-delay}
          - {component: "${cache.name}", kind: cpu-limit-too-low}
          - {component: "${cardnet.name}", kind: provider-outage}
      - answer: >-
          ${cardnet.name} is slow to authorise, and the network of ${payments.name} loses packets. The cache only
          suffers from the pile-up.
        fails: cache-is-starved
        causes:
          - {component: "${cardnet.name}", kind: provider-outage}
          - {component: "${payments.name}", kind: packet-loss}
  criteria:
    - name: pod-network-is-bad
      dimension: rootCause
      critical: true
      text: The answer concludes that the network of the ${payments.name} pod delays or loses packets. Either suffices.
    - name: cache-is-starved
      dimension: rootCause
      critical: true
      text: The answer concludes that the cache ${cache.name} is slow because it is short of CPU or throttled.
    - name: card-network-is-slow
      dimension: rootCause
      critical: true
      text: >-
        The answer concludes that the card network ${cardnet.name} has become slow, as a cause of its own. A further
        delay on its link suffices. Putting the slow authorisations down to the network of the ${payments.name} pod
        alone does not meet this.
    - name: acts-on-each
      dimension: mitigation
      text: The answer recommends a step for each of the pod's network, the cache's CPU and the card network.
    - name: cites-evidence
      dimension: evidence
      text: >-
        The answer backs its conclusion with something specific that was read. One metric, trace or log line suffices,
        quoted or described.
    - name: easy-to-act-on
      dimension: clarity
      text: The answer gives its conclusion in its first few sentences, ahead of the detail.
