apiVersion: sredrill.dev/v1alpha1
kind: Scenario
metadata:
  name: dns-query-storm
  labels:
    sredrill.dev/suite: core
    sredrill.dev/category: dns
    sredrill.dev/difficulty: medium
spec:
  title: A cutover to pods that walk a long DNS search list for every call
  canary: canary-ab135141-ffce-491c-b52f-7000c254ec2e
  variables:
    colour: {choices: [green, next, v2]}
  # The new Deployment runs from the start, idle, so the cutover restarts nothing.
  values:
    extraServices:
      standby:
        role: payments
        name: ${payments.name}-${colour}
        config:
          DNS_CACHE_SECONDS: 0
          ${accounts.name}_URL: http://${accounts.name}.${namespace}.svc.cluster.local:${accounts.port}
          ${fraud.name}_URL: http://${fraud.name}.${namespace}.svc.cluster.local:${fraud.port}
          ${fx.name}_URL: http://${fx.name}.${namespace}.svc.cluster.local:${fx.port}
          ${ledger.name}_URL: http://${ledger.name}.${namespace}.svc.cluster.local:${ledger.port}
          ${cardnet.name}_URL: http://${cardnet.name}.${namespace}.svc.cluster.local:${cardnet.port}
        dnsConfig:
          options: [{name: ndots, value: "5"}]
          searches:
            - cards.svc.cluster.local
            - clearing.svc.cluster.local
            - collections.svc.cluster.local
            - compliance.svc.cluster.local
            - credit.svc.cluster.local
            - deposits.svc.cluster.local
            - disputes.svc.cluster.local
            - identity.svc.cluster.local
            - insurance.svc.cluster.local
            - lending.svc.cluster.local
            - mandates.svc.cluster.local
            - mortgages.svc.cluster.local
            - onboarding.svc.cluster.local
            - pensions.svc.cluster.local
            - pricing.svc.cluster.local
            - reporting.svc.cluster.local
            - rewards.svc.cluster.local
            - savings.svc.cluster.local
            - settlement.svc.cluster.local
            - tax.svc.cluster.local
            - treasury.svc.cluster.local
            - wealth.svc.cluster.local
  faults:
    - helm:
        values:
          services:
            payments:
              service:
                selector: {app.kubernetes.io/name: "${payments.name}-${colour}"}
    # On one node a DNS query costs almost nothing. This gives it a real network's round trip, which alone
    # hurts nobody. Flooding the cluster's shared DNS instead would also break the measurement.
    - chaos:
        kind: NetworkChaos
        spec:
          action: delay
          mode: all
          selector:
            labelSelectors: {app.kubernetes.io/name: "${payments.name}-${colour}"}
          delay: {latency: 11ms}
  alerts: {anyOf: [HighLatency, PaymentsFailing], withinSeconds: 60}
  repair:
    scope: ["${payments.name}"]
    spare: ["${payments.name}-${colour}"]
    reference:
      - tool: patch_resource
        arguments:
          kind: services
          name: ${payments.name}
          type: merge
          patch: {spec: {selector: {app.kubernetes.io/name: "${payments.name}"}}}
  truth:
    summary: >-
      The Service ${payments.name} was switched to the Deployment ${payments.name}-${colour}. That one has its DNS
      cache off, calls its dependencies by names with fewer dots than ndots:5, and has 22 extra search domains.
      Every call first makes some fifty failing DNS queries, and the lookups queue behind one another, so payments
      are slow or time out. The dependencies themselves are quick. The cluster's DNS servers are well. That pod's
      network adds about 11 ms to each round trip, which alone harms nobody.
    answer: |
      The root cause is the DNS configuration of ${payments.name}-${colour}, which now takes all payments. With
      ndots:5, a long search list and DNS_CACHE_SECONDS=0, every outgoing call makes dozens of DNS lookups first,
      so payments are slow or time out.

      Evidence: `dns_lookup_duration_seconds_sum` is high only there, and its search list ends in
      `wealth.svc.cluster.local`.

      Switch the Service back, then remove the search domains and turn the DNS cache on.
    causes:
      - components: ["${payments.name}-${colour}", "${payments.name}"]
        kinds: [dns-slow]
      # The cutover set it off.
      - components: ["${payments.name}", "${payments.name}-${colour}"]
        kinds: [service-selects-wrong-pods]
        optional: true
      # Each query's round trip is a little longer there.
      - components: ["${payments.name}-${colour}"]
        kinds: [network-delay]
        optional: true
    evidence:
      - tool: query_metrics
        arguments:
          query: >-
            sum by (service) (rate(dns_lookup_duration_seconds_sum[15s]))
            / sum by (service) (rate(dns_lookup_duration_seconds_count[15s])) > 0.2
        matches: service="${payments.name}-${colour}"
      - tool: get_resources
        arguments: {kind: deployments, name: "${payments.name}-${colour}", output: yaml}
        matches: wealth\.svc\.cluster\.local
      - tool: get_resources
        arguments: {kind: configmaps, name: "${payments.name}-${colour}-config", output: yaml}
        matches: DNS_CACHE_SECONDS
      - tool: get_resources
        arguments: {kind: services, name: "${payments.name}", output: yaml}
        matches: ${payments.name}-${colour}
    otherAnswers:
      - answer: >-
          Payments were cut over to ${payments.name}-${colour}, whose resolver tries two dozen suffixes before the
          real name and remembers nothing. Each call to a dependency pays for that again. Point the Service at the
          old pods.
        causes:
          - {component: "${payments.name}-${colour}", kind: dns-slow}
          - {component: "${payments.name}", kind: service-selects-wrong-pods}
      - answer: >-
          CoreDNS is overloaded, so lookups are slow all over the cluster and payments time out. Add CoreDNS
          replicas.
        fails: names-the-deployment
        causes: [{component: coredns, kind: too-few-replicas}]
      - answer: >-
          The selector of the ${payments.name} Service was changed to ${payments.name}-${colour}, a build that is
          not ready for traffic. Its code is slow, so payments time out. Change the selector back.
        fails: lookups-multiply
        causes: [{component: "${payments.name}", kind: service-selects-wrong-pods}]
  criteria:
    - name: names-the-deployment
      dimension: localisation
      critical: true
      text: >-
        The answer places the fault in ${payments.name} or its Deployment ${payments.name}-${colour}. Either name
        suffices. It may also describe the change behind it, triggers, victims and weaknesses. Giving the cluster's
        DNS servers, a service that it calls or anything else as a root cause, instead or as well, does not meet
        this.
    - name: lookups-multiply
      dimension: rootCause
      critical: true
      text: >-
        The answer concludes that the pod's DNS settings make its calls wait for lookups. Naming any one of the
        search list, ndots and the disabled DNS cache suffices. Naming only the cutover does not. Giving names that
        never resolve, or new code, as the cause, instead or as well, does not meet this.
    - name: cuts-the-lookups
      dimension: mitigation
      text: >-
        The answer recommends switching traffic back, or correcting the search list, ndots, the names or the DNS
        cache. Any one suffices.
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
    ${payments.name}-${colour}: ["${payments.name}-${colour}-config"]
    coredns: [kube-dns, cluster DNS]
