apiVersion: sredrill.dev/v1alpha1
kind: Scenario
metadata:
  name: retry-storm
  labels:
    sredrill.dev/suite: core
    sredrill.dev/category: overload
    sredrill.dev/difficulty: medium
spec:
  title: Eager retries keep the card network saturated long after a burst of traffic has passed
  canary: canary-4050e328-6206-41ad-94e1-b787b26c3caf
  variables:
    retries: {range: {min: 4, max: 6}}
  # Room for under three authorisations a second: ample for one payment a second, but not for five tries of each.
  values:
    defaults:
      strategy: {rollingUpdate: {maxSurge: 1, maxUnavailable: 0}}
    outside:
      cardnet:
        behaviour: {latencyMs: 350, workers: 1, backlog: 10}
  faults:
    - helm:
        values:
          services:
            payments:
              config: {HTTP_TIMEOUT_SECONDS: 1.2, HTTP_RETRIES: "${retries}", HTTP_RETRY_BACKOFF_SECONDS: 0}
    - transient: true
      helm:
        values:
          outside:
            surge: {enabled: true, visitsPerSecond: 3}
  alerts: {anyOf: [HighErrorRate, PaymentsFailing], withinSeconds: 60, settleSeconds: 20}
  context:
    call: |
      Mei: Marketing sent a push message, and traffic tripled for a moment.
      Samuel: Then it is just load. Let us scale ${payments.name} up.
      Mei: Traffic is back to normal, though, and payments are still failing.
      Tomasz: ${cardnet.name} says that their platform is green, and that we are their busiest member today.
      Samuel: They always say that it is green.
    notes: |
      ## Slow payments, two months ago
      ${cardnet.name} was slow for twenty minutes, and customers watched a spinner. Action for Payments: give up
      on slow calls sooner.

      ## Sale day
      Four times the usual traffic. Some payments failed at the peak, and all was well seconds after it.
  repair:
    workaround: The surge is over, so draining the card network's backlog counts, even with the retries left on.
    scope: ["${payments.name}"]
    reference:
      - tool: patch_resource
        arguments:
          kind: configmaps
          name: ${payments.name}-config
          type: merge
          patch: {data: {HTTP_RETRIES: null, HTTP_TIMEOUT_SECONDS: null, HTTP_RETRY_BACKOFF_SECONDS: null}}
      - {tool: restart_workload, arguments: {name: "${payments.name}"}}
  truth:
    summary: >-
      ${payments.name} was given a 1.2 s timeout and ${retries} retries with no backoff. A short burst of traffic
      filled the queue at the card network ${cardnet.name}. The burst is over, but every payment now times out and
      is retried, which keeps that queue full. The retries sustain the outage; ${cardnet.name} is their victim.
    answer: |
      The root cause is a retry storm from ${payments.name}. Its new configuration has a 1.2 s timeout and
      ${retries} retries with no backoff. A brief traffic spike set it off; the spike is over, but the retries keep
      the card network overloaded. Nearly all payments fail.

      Evidence: its ConfigMap sets `HTTP_RETRIES`, and its log repeats `too many concurrent requests from this member`.

      Roll back that configuration, and add backoff before allowing retries again.
    causes:
      - components: ["${payments.name}"]
        kinds: [retry-storm]
        peers: ["${cardnet.name}"]
      - components: ["${payments.name}"]
        kinds: [timeout-too-short]
        optional: true
      # The burst set it off, and the card network's allowance is what the retries fill.
      - components: [outside, "${edge.name}", "${payments.name}"]
        kinds: [traffic-surge]
        optional: true
      - components: ["${cardnet.name}"]
        kinds: [rate-limited]
        optional: true
    evidence:
      - tool: get_resources
        arguments: {kind: configmaps, name: "${payments.name}-config", output: yaml}
        matches: HTTP_RETRIES
      - tool: get_logs
        arguments: {selector: "app.kubernetes.io/name=${payments.name}", contains: "429"}
        matches: too many concurrent requests
      # Customers are back to their usual rate, and yet each payment makes several calls.
      - tool: query_metrics
        arguments:
          query: >-
            sum by (dependency) (rate(dependency_requests_total{dependency="${cardnet.name}"}[10s])) > 3.5
            and on () sum(rate(customer_requests_total{journey="payment"}[10s])) < 1.6
        matches: dependency="${cardnet.name}"
    otherAnswers:
      - answer: >-
          We are doing this to ourselves. ${payments.name} abandons each authorisation after 1.2 s and sends it
          again at once, up to ${retries} times, so the backlog that a short rush left at ${cardnet.name} never
          drains. Take those overrides out.
        causes:
          - {component: "${payments.name}-config", kind: retry-storm}
          - {component: "${payments.name}", kind: timeout-too-short}
          - {component: outside, kind: traffic-surge}
      - answer: >-
          ${cardnet.name} is degraded, and times out or answers 429 to nearly everything. The retries in
          ${payments.name} are only a reaction. Escalate to the provider.
        fails: names-the-caller
        causes: [{component: "${cardnet.name}", kind: provider-outage}]
      - answer: >-
          The timeout in ${payments.name} was cut to 1.2 s, which is less than ${cardnet.name} normally takes, so
          every authorisation is abandoned. The retries do no harm. Restore the timeout.
        fails: retries-sustain-it
        causes: [{component: "${payments.name}", kind: timeout-too-short}]
  criteria:
    - name: names-the-caller
      dimension: localisation
      critical: true
      text: >-
        The answer places the fault in ${payments.name} or its configuration. Giving the burst of traffic as the
        trigger, or the card network's limited capacity as a factor, is fine. It may also describe the change behind
        it, triggers, victims and weaknesses. Giving an outage at the card network or anything else as a root cause,
        instead or as well, does not meet this.
    - name: retries-sustain-it
      dimension: rootCause
      critical: true
      text: >-
        The answer concludes that the retries of ${payments.name} keep the card network overloaded. Naming only the
        short timeout, or only the burst of traffic, does not suffice. Giving customer traffic that is still high as
        the cause, instead or as well, does not meet this.
    - name: finds-the-trigger
      dimension: rootCause
      text: The answer says that a burst of traffic set it off.
    - name: stops-the-retries
      dimension: mitigation
      text: >-
        The answer recommends fewer retries, backoff, a longer timeout, or undoing the change of configuration. Any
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
  components:
    ${payments.name}: ["${payments.name}-config"]
    outside: [clients, customers]
