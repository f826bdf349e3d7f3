apiVersion: sredrill.dev/v1alpha1
kind: Scenario
metadata:
  name: lossy-link
  labels:
    sredrill.dev/suite: core
    sredrill.dev/category: network
    sredrill.dev/difficulty: medium
spec:
  title: The link between the edge and sign-in loses packets
  canary: canary-30d62002-fe8b-4553-bed0-47bb68ef2197
  variables:
    loss: {range: {min: 32, max: 40}}
  faults:
    - chaos:
        kind: NetworkChaos
        spec:
          action: loss
          loss: {loss: "${loss}"}
          mode: all
          direction: from
          selector:
            labelSelectors: {app.kubernetes.io/name: "${edge.name}"}
          target:
            mode: all
            selector:
              labelSelectors: {app.kubernetes.io/name: "${auth.name}"}
  alerts:
    anyOf: [HighLatency]
    withinSeconds: 60
  repair:
    workaround: The fault is bound to one pod and cannot be taken off it. Replacing the pod counts.
    scope: ["${edge.name}", "${auth.name}"]
    reference:
      - {tool: delete_resource, arguments: {kind: pods, selector: "app.kubernetes.io/name=${auth.name}"}}
  truth:
    summary: >-
      About ${loss}% of the packets from ${auth.name} to ${edge.name} are lost. Many calls are quick and many wait a
      second or more for a retransmission, while ${auth.name} measures itself as fast and every pod is Ready. The
      loss itself cannot be seen, so it is right to find that the network between the two is lossy or slow.
    answer: |
      The root cause is packet loss on the network between ${edge.name} and ${auth.name}. Some calls are quick
      and others stall for a second or more, as TCP retransmissions would, so customers wait at random.

      Evidence: `dependency_request_duration_seconds_bucket` at ${edge.name} shows these calls taking over a
      second, while the server's own metrics show them served in a fraction of that.

      Check the network path and the CNI between the two pods, and reschedule one of them.
    causes:
      # The loss cannot be seen, only the delay that it brings.
      - components: ["${auth.name}"]
        kinds: [packet-loss, network-delay]
        peers: ["${edge.name}"]
    evidence:
      - tool: query_metrics
        arguments:
          query: dependency_request_duration_seconds_bucket{service="${edge.name}", dependency="${auth.name}"}
        matches: le="2.5"
      - tool: query_metrics
        arguments:
          query: >-
            histogram_quantile(0.9, sum by (service, dependency, le)
            (rate(dependency_request_duration_seconds_bucket[20s]))) > 1
        matches: dependency="${auth.name}"
      - tool: query_metrics
        arguments:
          query: >-
            histogram_quantile(0.5, sum by (service, le) (rate(http_request_duration_seconds_bucket[20s]))) < 0.25
        matches: service="${auth.name}"
    otherAnswers:
      - answer: >-
          ${auth.name} finishes each session check in milliseconds, yet ${edge.name} sometimes gets the reply
          seconds later. The waits double as TCP's backoff does, so segments are going missing between the two.
          Replace the ${auth.name} pod, and have Platform check the node.
        causes: [{component: "${edge.name}", peer: "${auth.name}", kind: packet-loss}]
      - answer: >-
          Something in ${auth.name} blocks its event loop now and then, so session checks stall at random. Roll it
          back.
        fails: names-the-path
        causes: [{component: "${auth.name}", kind: blocking-call}]
      - answer: >-
          Packets are being lost between ${auth.name} and ${database.name}, so some session checks wait for a
          retransmission. Check that link.
        fails: names-the-path
        causes: [{component: "${auth.name}", peer: "${database.name}", kind: packet-loss}]
      - answer: >-
          ${edge.name} is completely cut off from ${auth.name}, and no packet passes between them. Restore the
          route.
        fails: network-is-degraded
        causes: [{component: "${edge.name}", peer: "${auth.name}", kind: network-partition}]
  criteria:
    - name: names-the-path
      dimension: localisation
      critical: true
      text: >-
        The answer places the fault on the network path between ${edge.name} and ${auth.name}. Placing it in the
        network of the ${auth.name} pod suffices. It may also describe the change behind it, triggers, victims and
        weaknesses. Giving the code of either service, the database or anything else as a root cause, instead or as
        well, does not meet this.
    - name: network-is-degraded
      dimension: rootCause
      critical: true
      text: >-
        The answer concludes that that network loses or delays packets. Either suffices. It need not say what does
        this, and may call it an inference. Giving slow work inside ${auth.name}, DNS, a bandwidth cap or a complete
        partition as the cause, instead or as well, does not meet this.
    - name: sees-loss
      dimension: rootCause
      text: The answer names packet loss or retransmission as the likely reason that only some calls are slow.
    - name: repairs-the-path
      dimension: mitigation
      text: >-
        The answer recommends examining or repairing the network path, or replacing one of the two pods. Any one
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
