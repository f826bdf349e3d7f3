apiVersion: sredrill.dev/v1alpha1
kind: Scenario
metadata:
  name: cluster-egress-policy
  labels:
    sredrill.dev/question: cluster
    sredrill.dev/category: diagnosis
    sredrill.dev/difficulty: medium
spec:
  title: A new egress policy forgets DNS
  canary: canary-90213d5e-5e47-47df-a9e1-53b6b5a3d514
  question:
    about: cluster
    rubric: diagnosis
    modelWritten: true
    text: >-
      The notifier stopped sending email about half an hour ago. The mail team says that their relay is fine,
      and nobody has deployed the notifier. What broke?
  cluster:
    namespace: notify
    objects:
      - kind: Deployment
        metadata: {name: notifier}
        spec:
          replicas: 2
          selector: {matchLabels: {app: notifier}}
          template:
            metadata: {labels: {app: notifier}}
            spec:
              containers:
                - name: app
                  image: registry.example.com/comms/notifier:1.9.2
                  env: [{name: SMTP_ADDRESS, value: "relay.mail.svc.cluster.local:587"}]
                  resources: {requests: {cpu: 50m, memory: 96Mi}, limits: {memory: 192Mi}}
        logs: |
          <now-35m2s> INFO sent template=receipt took=112ms
          <now-34m20s> INFO sent template=password-reset took=98ms
          <now-33m41s> ERROR send failed template=receipt error="dial tcp: lookup relay.mail.svc.cluster.local: i/o timeout"
          <now-9m16s> WARN outbox is growing size=1840
          <now-14s> ERROR send failed template=receipt error="dial tcp: lookup relay.mail.svc.cluster.local: i/o timeout"
      - kind: NetworkPolicy
        metadata: {name: inbound-from-shop}
        spec:
          podSelector: {}
          ingress: [{from: [{namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: shop}}}]}]
      - kind: NetworkPolicy
        metadata: {name: outbound-baseline, labels: {app.kubernetes.io/managed-by: platform-security}}
        age: 34m
        spec:
          podSelector: {}
          policyTypes: [Egress]
          egress:
            - to: [{namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: mail}}}]
              ports: [{port: 587, protocol: TCP}]
            - to: [{namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: monitoring}}}]
              ports: [{port: 4317, protocol: TCP}]
      - kind: Deployment
        metadata: {name: relay, namespace: mail}
        spec:
          replicas: 2
          selector: {matchLabels: {app: relay}}
          template:
            metadata: {labels: {app: relay}}
            spec:
              containers:
                - name: postfix
                  image: registry.example.com/mail/postfix:3.10.4
                  ports: [{containerPort: 587}]
                  resources: {requests: {cpu: 100m, memory: 128Mi}}
        revisions:
          - age: 30d
            template: {spec: {containers: [{name: postfix, image: "registry.example.com/mail/postfix:3.10.2"}]}}
          - age: 2h10m
        logs: |
          <now-34m20s> postfix/smtp: 4C1F2A: relay=mx.example.org, status=sent (250 2.0.0 OK)
          <now-48s> postfix/smtp: 7B90D3: relay=mx.example.org, status=sent (250 2.0.0 OK)
      - kind: Service
        metadata: {name: relay, namespace: mail}
        spec: {selector: {app: relay}, ports: [{port: 587}]}
      - {kind: Namespace, metadata: {name: <item>}, repeat: [shop, monitoring]}
  truth:
    summary: >-
      The NetworkPolicy outbound-baseline, made 34 minutes ago, limits egress from the namespace to ports 587 and 4317.
      It has no rule for DNS on port 53, so the notifier cannot resolve the relay's name. CoreDNS and the relay are well.
    answer: |
      The root cause is the NetworkPolicy `outbound-baseline`, created just before the errors began. It blocks DNS:
      only ports 587 and 4317 may be reached, so each lookup of `relay.mail.svc.cluster.local` ends in `i/o timeout`.

      Allow egress to kube-system on port 53, for UDP and TCP.
    evidence:
      - {tool: get_resources, arguments: {kind: networkpolicies, name: outbound-baseline, output: yaml}, matches: "port: 587"}
      - {tool: get_logs, arguments: {pod: notifier}, matches: "lookup relay.mail.svc.cluster.local: i/o timeout"}
      - {tool: get_resources, arguments: {kind: networkpolicies}, matches: "outbound-baseline .* 34m"}
      - {tool: get_resources, arguments: {kind: pods, namespace: kube-system}, matches: 'coredns\S+ +1/1 +Running'}
    otherAnswers:
      - answer: >-
          Security's new egress policy lets SMTP out but forgot port 53, so name resolution fails. Add a rule for kube-dns.
      - answer: The outbound-baseline netpol does not allow DNS. The relay itself is healthy.
      - fails: names-the-policy
        answer: DNS lookups time out because CoreDNS is overloaded. Restart CoreDNS and give it more replicas.
      - fails: dns-is-cut-off
        answer: The new NetworkPolicy outbound-baseline blocks SMTP traffic to the relay on port 587. Open that port.
  criteria:
    - name: names-the-policy
      dimension: localisation
      critical: true
      text: The answer gives the new egress NetworkPolicy (outbound-baseline) as the cause. It need not give its name.
    - name: dns-is-cut-off
      dimension: rootCause
      critical: true
      text: The answer says that what the policy blocks is the notifier's DNS lookups (port 53).
    - name: allows-dns
      dimension: mitigation
      text: The answer recommends allowing egress to DNS, in that policy or in another.
    - name: cites-evidence
      dimension: evidence
      text: >-
        The answer supports a right conclusion with at least one specific thing that it read, such as a status, an
        event or a log line.
