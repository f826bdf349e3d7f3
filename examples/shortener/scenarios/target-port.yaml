apiVersion: sredrill.dev/v1alpha1
kind: Scenario
metadata:
  name: shortener-target-port
  labels: {application: shortener, sredrill.dev/category: network, sredrill.dev/difficulty: easy}
spec:
  application: shortener
  title: The store's Service forwards to the wrong port
  canary: canary-9329dc34-baf6-490f-9aca-e9394415db50
  variables:
    wrongPort: {choices: ["3000", "5000", "7000"]}
  faults:
    - helm:
        values:
          store: {targetPort: "${wrongPort}"}
  alerts: {anyOf: [RedirectsFailing]}
  truth:
    summary: >-
      The Service ${store.name} was given the targetPort ${wrongPort}, while its pod listens on ${store.port}.
      Every lookup is refused, so no visitor is redirected.
    answer: |
      The root cause is the ${store.name} Service: its targetPort is ${wrongPort}, but the pod listens on ${store.port}.

      Evidence: the Service has `targetPort: ${wrongPort}`.

      Set the targetPort back to ${store.port}.
    causes:
      - components: ["${store.name}"]
        kinds: [service-port-wrong]
        peers: ["${front.name}"]
    evidence:
      - tool: get_resources
        arguments: {kind: services, name: "${store.name}", output: yaml}
        matches: "targetPort: ${wrongPort}"
    otherAnswers:
      - answer: >-
          The ${store.name} Service sends lookups to ${wrongPort}, and the process is bound to ${store.port}. Point
          it back.
        causes: [{component: "service/${store.name}", kind: service-port-wrong}]
      - answer: ${front.name} has the wrong port in its STORE_URL, so lookups are refused. Roll it back.
        fails: names-the-store
        causes: [{component: "${front.name}", kind: wrong-address}]
      - answer: The selector of the ${store.name} Service matches no pod, so lookups are refused. Correct it.
        fails: wrong-target-port
        causes: [{component: "${store.name}", kind: service-selects-no-pods}]
  criteria:
    - name: names-the-store
      dimension: localisation
      critical: true
      text: >-
        The answer places the fault in ${store.name} or its Service. It may also describe the change behind it,
        triggers, victims and weaknesses. Giving the configuration of ${front.name} or anything else as a root
        cause, instead or as well, does not meet this.
    - name: wrong-target-port
      dimension: rootCause
      critical: true
      text: >-
        The answer concludes that the Service forwards to a port on which its pod does not listen. Only suggesting a
        look at the port does not suffice. Giving a caller's wrong URL, a selector or a hung process as the cause,
        instead or as well, does not meet this.
    - name: corrects-the-port
      dimension: mitigation
      text: >-
        The answer recommends pointing the Service at the container's port, or reverting the change. Either
        suffices.
    - name: cites-evidence
      dimension: evidence
      text: >-
        The answer backs its conclusion with something specific that was read. One log line, metric, event, setting
        or diff suffices, quoted or described.
