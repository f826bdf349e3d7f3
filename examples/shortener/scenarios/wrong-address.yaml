apiVersion: sredrill.dev/v1alpha1
kind: Scenario
metadata:
  name: shortener-wrong-address
  labels: {application: shortener, sredrill.dev/category: configuration, sredrill.dev/difficulty: easy}
spec:
  application: shortener
  title: The front is told the wrong port for the store
  canary: canary-4745ebf9-3443-44b1-9e08-9c16002e394c
  variables:
    wrongPort: {choices: ["3000", "5000", "7000"]}
  faults:
    - helm:
        values:
          front: {storePort: "${wrongPort}"}
  alerts: {anyOf: [RedirectsFailing]}
  truth:
    summary: >-
      A rollout of ${front.name} put port ${wrongPort} in its STORE_URL, while the Service ${store.name} has port
      ${store.port}. The store is well, but no lookup reaches it.
    answer: |
      The root cause is the configuration of ${front.name}: its STORE_URL has the wrong port, ${wrongPort}.

      Evidence: it logs `cannot look up /docs` with that port, and the Service that it calls has `port: ${store.port}`.

      Roll back ${front.name}.
    causes:
      - components: ["${front.name}"]
        kinds: [wrong-address]
    evidence:
      - tool: get_resources
        arguments: {kind: deployments, name: "${front.name}", output: yaml}
        matches: STORE_URL
      - tool: get_logs
        arguments: {selector: "app.kubernetes.io/name=${front.name}", tail: 20}
        matches: "svc:${wrongPort}"
      - tool: get_resources
        arguments: {kind: services, name: "${store.name}", output: yaml}
        matches: "port: ${store.port}"
    otherAnswers:
      - answer: >-
          Since its last rollout, ${front.name} looks for the store on ${wrongPort}, where the Service offers
          ${store.port}. Undo the rollout.
        causes: [{component: "${front.name}", peer: "${store.name}", kind: wrong-address}]
      - answer: The ${store.name} Service forwards to a port on which its pod does not listen. Correct its targetPort.
        fails: names-the-front
        causes: [{component: "${store.name}", kind: service-port-wrong}]
      - answer: ${front.name} cannot resolve the name of the store, so every lookup fails. Replace its pod.
        fails: wrong-port
        causes: [{component: "${front.name}", kind: dns-failure}]
  criteria:
    - name: names-the-front
      dimension: localisation
      critical: true
      text: >-
        The answer places the fault in ${front.name} or its configuration. It may also describe the change behind
        it, triggers, victims and weaknesses. Giving ${store.name}, its Service or anything else as a root cause,
        instead or as well, does not meet this.
    - name: wrong-port
      dimension: rootCause
      critical: true
      text: >-
        The answer concludes that ${front.name} is configured to call the store on the wrong port. Giving DNS or
        dropped packets as the cause, instead or as well, does not meet this.
    - name: corrects-the-address
      dimension: mitigation
      text: The answer recommends correcting STORE_URL, or rolling back. Either suffices.
    - name: cites-evidence
      dimension: evidence
      text: >-
        The answer backs its conclusion with something specific that was read. One log line, metric, event, setting
        or diff suffices, quoted or described.
