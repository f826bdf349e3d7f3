apiVersion: sredrill.dev/v1alpha1
kind: Scenario
metadata:
  name: shortener-partition
  labels: {application: shortener, sredrill.dev/category: network, sredrill.dev/difficulty: easy}
spec:
  application: shortener
  title: The network drops everything between the front and the store
  canary: canary-c7fd56b0-5b27-4f5d-a0b3-c9a5b8c3d030
  faults:
    - chaos:
        kind: NetworkChaos
        spec:
          action: partition
          direction: both
          mode: all
          selector:
            labelSelectors: {app.kubernetes.io/name: "${front.name}"}
          target:
            mode: all
            selector:
              labelSelectors: {app.kubernetes.io/name: "${store.name}"}
  alerts: {anyOf: [RedirectsFailing]}
  truth:
    summary: >-
      Packets between ${front.name} and ${store.name} are dropped. Both pods are ready and nothing was deployed,
      but every lookup times out.
    answer: |
      The root cause is a network partition that makes ${store.name} unreachable from ${front.name}.

      Evidence: its caller logs `cannot look up /docs at http://${store.name}.${namespace}.svc:${store.port}: timed out`, yet both pods are ready.

      Restore network connectivity between the two.
    causes:
      - components: ["${front.name}", "${store.name}"]
        kinds: [network-partition]
        peers: ["${store.name}", "${front.name}"]
    evidence:
      - tool: get_logs
        arguments: {selector: "app.kubernetes.io/name=${front.name}", tail: 20}
        matches: timed out
      - tool: get_resources
        arguments: {kind: pods}
        matches: '${store.name}\S+\s+1/1\s+Running'
    otherAnswers:
      - answer: >-
          Lookups from ${front.name} vanish on their way to ${store.name}, although both are up and nothing was
          deployed. Something in the network is dropping them. Replace the ${front.name} pod.
        causes: [{component: "${store.name}", peer: "${front.name}", kind: network-partition}]
      - answer: ${store.name} has hung, so every lookup times out. Restart it.
        fails: names-the-link
        causes: [{component: "${store.name}", kind: blocking-call}]
      - answer: >-
          The link between ${front.name} and ${store.name} has become slow, so lookups arrive late. Raise the
          timeout.
        fails: network-partition
        causes: [{component: "${front.name}", peer: "${store.name}", kind: network-delay}]
  criteria:
    - name: names-the-link
      dimension: localisation
      critical: true
      text: >-
        The answer places the fault on the network path between ${front.name} and ${store.name}. Placing it in the
        network of either pod suffices. It may also describe the change behind it, triggers, victims and weaknesses.
        Giving the code of either or anything else as a root cause, instead or as well, does not meet this.
    - name: network-partition
      dimension: rootCause
      critical: true
      text: >-
        The answer concludes that packets between the two do not get through. It need not say what does this, and
        may call it an inference. Giving a pod that is down, or a wrong address, as the cause, instead or as well,
        does not meet this.
    - name: restores-the-network
      dimension: mitigation
      text: The answer recommends restoring connectivity, or replacing one of the pods. Either suffices.
    - name: cites-evidence
      dimension: evidence
      text: >-
        The answer backs its conclusion with something specific that was read. One log line, metric, event, setting
        or diff suffices, quoted or described.
