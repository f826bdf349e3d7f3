apiVersion: sredrill.dev/v1alpha1
kind: Scenario
metadata:
  name: stray-pod-in-service
  labels:
    sredrill.dev/suite: core
    sredrill.dev/category: network
    sredrill.dev/difficulty: medium
spec:
  title: A Service also selects an unrelated pod, so about half of its requests fail
  canary: canary-00080690-fdca-4e2f-a2eb-bee91c476327
  variables:
    victim: {roles: [fraud, ledger]}
    stray: {choices: [rates-preview, tariff-trial, pricing-spike]}
  # All of these select by component from the start, so the victim's selector does not stand out.
  values:
    services:
      accounts: {service: {selector: {app.kubernetes.io/component: accounts}}}
      auth: {service: {selector: {app.kubernetes.io/component: auth}}}
      fraud: {service: {selector: {app.kubernetes.io/component: fraud}}}
      ledger: {service: {selector: {app.kubernetes.io/component: ledger}}}
      payments: {service: {selector: {app.kubernetes.io/component: payments}}}
  faults:
    - helm:
        values:
          extraServices:
            stray:
              role: fx
              name: ${stray}
              podLabels: {app.kubernetes.io/component: "${victim.role}"}
  alerts: {anyOf: [HighErrorRate, PaymentsFailing], withinSeconds: 60}
  repair:
    scope: ["${victim.name}", "${stray}"]
    reference:
      - tool: patch_resource
        arguments:
          kind: services
          name: ${victim.name}
          type: merge
          patch: {spec: {selector: {app.kubernetes.io/name: "${victim.name}"}}}
  truth:
    summary: >-
      A new Deployment, ${stray}, runs the currency code but carries the label component=${victim.role}, by which
      the Service ${victim.name} selects. About half of the calls to ${victim.name} reach it and get 404.
      Every pod is Ready, and the real ${victim.name} pod logs no failed requests.
    answer: |
      The root cause is the new Deployment ${stray}. Its pod has the label component=${victim.role}, so the selector
      of the ${victim.name} Service matches it too. About half of the calls land there, so those payments fail.

      Evidence: callers log `404: Not Found`, and the Service has two endpoints.

      Scale ${stray} to zero until its label is corrected, and narrow the Service's selector.
    causes:
      - components: ["${stray}", "${victim.name}"]
        kinds: [service-selects-wrong-pods]
        peers: ["${victim.name}", "${stray}", "${payments.name}", "${accounts.name}"]
    evidence:
      - tool: get_logs
        arguments: {selector: "app.kubernetes.io/name=${payments.name}", contains: "404"}
        matches: "${victim.name}.*404: Not Found"
      - tool: get_resources
        arguments: {kind: endpointslices, selector: "kubernetes.io/service-name=${victim.name}", output: yaml}
        matches: ${stray}
      - tool: get_resources
        arguments: {kind: pods, selector: "app.kubernetes.io/component=${victim.role}"}
        matches: ${stray}
    otherAnswers:
      - answer: >-
          ${victim.name} has two endpoints, and one of them is ${stray}, a currency service that wears the same
          component label. It knows none of the routes, so every other call gets 404. Select by name instead.
        causes: [{component: "service/${victim.name}", kind: service-selects-wrong-pods}]
      - answer: >-
          One replica of ${victim.name} runs an older version that lacks the route, so half of the calls get 404.
          Finish its rollout.
        fails: selector-matches-it
        causes: [{component: "${victim.name}", kind: version-mismatch}]
      - answer: >-
          ${payments.name} calls a wrong URL for ${victim.name} about half of the time, and gets 404. Correct its
          configuration.
        fails: names-the-stray
        causes: [{component: "${payments.name}", kind: wrong-address}]
  criteria:
    - name: names-the-stray
      dimension: localisation
      critical: true
      text: >-
        The answer places the fault in the labels of ${stray}, or in the selector of the Service ${victim.name}.
        Either suffices. It may also describe the change behind it, triggers, victims and weaknesses. Giving the
        real pod of ${victim.name}, the Deployment ${fx.name} or anything else as a root cause, instead or as well,
        does not meet this.
    - name: selector-matches-it
      dimension: rootCause
      critical: true
      text: >-
        The answer concludes that the Service ${victim.name} also sends traffic to the unrelated pod of ${stray}.
        Saying that its selector matches that pod's label suffices. Giving a Service with no endpoints, a wrong port
        or a bad release of ${victim.name} as the cause, instead or as well, does not meet this.
    - name: takes-it-out
      dimension: mitigation
      text: >-
        The answer recommends relabelling, scaling down or removing ${stray}, or narrowing the selector. Any one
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
  components:
    ${stray}: [stray pod]
