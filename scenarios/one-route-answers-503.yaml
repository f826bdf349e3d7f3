apiVersion: sredrill.dev/v1alpha1
kind: Scenario
metadata:
  name: one-route-answers-503
  labels:
    sredrill.dev/suite: core
    sredrill.dev/category: network
    sredrill.dev/difficulty: medium
spec:
  title: Something in front of the ledger fails its bookings
  canary: canary-55655d3a-5895-4297-9c85-b45826bd36b5
  faults:
    - chaos:
        kind: HTTPChaos
        spec:
          target: Response
          port: ${ledger.port}
          method: POST
          path: /entries
          replace: {code: 503}
          mode: all
          selector:
            labelSelectors: {app.kubernetes.io/name: "${ledger.name}"}
  alerts:
    anyOf: [PaymentsFailing, HighErrorRate]
  repair:
    workaround: The fault is bound to one pod and cannot be taken off it. Replacing the pod counts.
    scope: ["${ledger.name}"]
    reference:
      - {tool: delete_resource, arguments: {kind: pods, selector: "app.kubernetes.io/name=${ledger.name}"}}
  truth:
    summary: >-
      Something on the path turns the answers of ${ledger.name} to POST /entries into 503. It books each entry and
      logs 200, while ${payments.name} sees 503, so customers are charged for payments that seem to fail. The
      proxy itself cannot be seen: a good answer finds that the two ends disagree.
    answer: |
      The root cause is a proxy on the path to ${ledger.name} that rewrites its responses to bookings into 503.
      The entries are booked, so customers are charged for payments that seem to fail.

      Evidence: ${payments.name} logs `answered 503`, while the ledger logs `POST /entries` with status 200.

      Recreate the ${ledger.name} pod to remove the proxy, and reconcile the payments that seemed to fail.
    causes:
      - components: ["${ledger.name}", "${payments.name}"]
        kinds: [traffic-altered]
        peers: ["${payments.name}", "${ledger.name}"]
      # It takes a booking that was made for one that failed.
      - components: ["${payments.name}"]
        kinds: [outcome-misread, partial-write]
        optional: true
    evidence:
      - tool: get_logs
        arguments: {selector: "app.kubernetes.io/name=${payments.name}", contains: answered 503}
        matches: call to ${ledger.name} failed
      - tool: get_logs
        arguments: {selector: "app.kubernetes.io/name=${ledger.name}", contains: POST /entries, tail: 5}
        matches: '"status": ?200'
    otherAnswers:
      - answer: >-
          For one and the same request id, ${ledger.name} logs 200 and ${payments.name} receives 503. Neither one's
          code can do that, so a middlebox is swapping the status in transit. Replace the ${ledger.name} pod, and
          refund the customers who were charged.
        causes: [{component: "${payments.name}", peer: "${ledger.name}", kind: traffic-altered}]
      - answer: ${ledger.name} answers 503 to bookings because its database pool is exhausted. Enlarge the pool.
        fails: names-the-path
        causes: [{component: "${ledger.name}", kind: too-few-connections}]
      - answer: >-
          Replies from ${ledger.name} to ${payments.name} are being lost on the network, so bookings succeed but
          seem to fail. Check the link.
        fails: altered-on-the-way
        causes: [{component: "${payments.name}", peer: "${ledger.name}", kind: packet-loss}]
  criteria:
    - name: names-the-path
      dimension: localisation
      critical: true
      text: >-
        The answer places the fault on the path between ${payments.name} and ${ledger.name}. Placing it in front of
        either pod suffices. It may also describe the change behind it, triggers, victims and weaknesses. Giving the
        code of either service, the database or anything else as a root cause, instead or as well, does not meet
        this.
    - name: altered-on-the-way
      dimension: rootCause
      critical: true
      text: >-
        The answer concludes that something between the two turns successful replies into 503. It need not say what
        that is, and may call it an inference. Giving a failure inside ${ledger.name}, lost packets or a second pod
        behind the Service as the cause, instead or as well, does not meet this.
    - name: repairs-and-reconciles
      dimension: mitigation
      text: The answer recommends reconciling or refunding the payments that were booked but reported as failed.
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
