apiVersion: sredrill.dev/v1alpha1
kind: Scenario
metadata:
  name: cluster-stuck-rollout
  labels:
    sredrill.dev/question: cluster
    sredrill.dev/category: diagnosis
    sredrill.dev/difficulty: medium
spec:
  title: A rollout is stuck while the old pods still serve
  canary: canary-ce3cccab-2ef6-4311-ae34-de4304e26829
  question:
    about: cluster
    rubric: diagnosis
    modelWritten: true
    text: >-
      We shipped checkout 5.2.0 most of an hour ago and the pipeline went green, but gift cards, its new feature,
      are nowhere to be seen. Why, and are customers being hurt?
  cluster:
    namespace: storefront
    objects:
      - kind: ConfigMap
        metadata: {name: checkout-settings}
        data: {PAYMENTS_URL: "http://payments", BASKET_URL: "http://basket", GIFTCARD_URL: "http://vouchers"}
      - kind: Deployment
        metadata: {name: checkout}
        spec:
          replicas: 3
          selector: {matchLabels: {app: checkout}}
          template:
            metadata: {labels: {app: checkout}}
            spec:
              containers:
                - name: app
                  image: registry.example.com/shop/checkout:5.2.0
                  ports: [{name: http, containerPort: 8080}]
                  env:
                    - {name: PAYMENTS_URL, valueFrom: {configMapKeyRef: {name: checkout-settings, key: PAYMENTS_URL}}}
                    - {name: GIFT_CARD_URL, valueFrom: {configMapKeyRef: {name: checkout-settings, key: GIFT_CARD_URL}}}
                  readinessProbe: {httpGet: {path: /ready, port: http}}
                  resources: {requests: {cpu: 250m, memory: 256Mi}, limits: {memory: 512Mi}}
        revisions:
          - age: 6d
            cause: release 5.1.3
            template:
              spec:
                containers:
                  - name: app
                    image: registry.example.com/shop/checkout:5.1.3
                    env: [{name: GIFT_CARD_URL, $patch: delete}]
          - {age: 47m, cause: release 5.2.0}
        pods:
          - count: 3
            revision: 1
            logs: |
              <now-58s> INFO version=5.1.3 POST /orders 201 143ms
              <now-31s> INFO version=5.1.3 GET /checkout 200 22ms
              <now-4s> INFO version=5.1.3 POST /orders 201 151ms
          - status:
              containerStatuses:
                - name: app
                  state:
                    waiting:
                      reason: CreateContainerConfigError
                      message: couldn't find key GIFT_CARD_URL in ConfigMap storefront/checkout-settings
            events:
              - {reason: Scheduled, message: Successfully assigned storefront/<pod> to <node>, age: 47m}
              - type: Warning
                reason: Failed
                message: "Error: couldn't find key GIFT_CARD_URL in ConfigMap storefront/checkout-settings"
                count: 214
                since: 46m51s
                age: 8s
      - kind: Deployment
        metadata: {name: <item>}
        repeat: [basket, payments, vouchers]
        spec:
          replicas: 2
          selector: {matchLabels: {app: <item>}}
          template:
            metadata: {labels: {app: <item>}}
            spec:
              containers:
                - name: app
                  image: registry.example.com/shop/<item>:2.4.1
                  ports: [{name: http, containerPort: 8080}]
                  resources: {requests: {cpu: 100m, memory: 128Mi}, limits: {memory: 256Mi}}
        revisions: [{age: 11d}]
        logs: |
          <now-12s> INFO GET /v1/<item> 200 9ms
      - kind: Service
        metadata: {name: <item>}
        repeat: [checkout, basket, payments, vouchers]
        spec: {selector: {app: <item>}, ports: [{port: 80, targetPort: http}]}
  truth:
    summary: >-
      The checkout rollout is stuck. Its one new pod cannot start (CreateContainerConfigError), because it wants the
      key GIFT_CARD_URL and the ConfigMap checkout-settings spells it GIFTCARD_URL. The three pods of 5.1.3 still
      serve all traffic, so customers can check out and only lack the feature.
    answer: |
      The rollout never finished. The new pod is in `CreateContainerConfigError` because the key `GIFT_CARD_URL`
      is missing from the ConfigMap `checkout-settings`, which has `GIFTCARD_URL`.

      Customers are not hurt: the three old pods still serve, on 5.1.3.

      Add the key to the ConfigMap, and make the pipeline wait for the rollout.
    evidence:
      - {tool: get_events, arguments: {name: checkout}, matches: couldn't find key GIFT_CARD_URL}
      - {tool: get_resources, arguments: {kind: deployments, name: checkout, output: yaml}, matches: ProgressDeadlineExceeded}
      - {tool: get_resources, arguments: {kind: configmaps, output: yaml}, matches: GIFTCARD_URL}
      - {tool: get_logs, arguments: {pod: checkout}, matches: version=5.1.3 POST /orders 201}
    otherAnswers:
      - answer: >-
          5.2.0 is not live. There is a typo in checkout-settings (GIFTCARD_URL, where the Deployment asks for
          GIFT_CARD_URL), so its container can't be created. Traffic is still handled by the previous version.
      - answer: >-
          The new ReplicaSet references a ConfigMap key that does not exist. No customer impact, as everyone
          is on 5.1.3.
      - fails: old-pods-serve
        answer: >-
          Checkout is down, and customers cannot pay. Its pod fails with CreateContainerConfigError because the key
          GIFT_CARD_URL is missing from the ConfigMap. Declare an incident.
      - fails: key-is-missing
        answer: >-
          The rollout is stuck because the readiness probe of the new pod fails. The old pods still serve.
  criteria:
    - name: key-is-missing
      dimension: rootCause
      critical: true
      text: >-
        The answer says that the new pod cannot start because a key that it wants (GIFT_CARD_URL) is missing from the
        ConfigMap or spelt otherwise there. It need not name the key.
    - name: old-pods-serve
      dimension: localisation
      critical: true
      text: The answer says that the previous version (5.1.3) still serves customers, and does not report an outage.
    - name: adds-the-key
      dimension: mitigation
      text: The answer recommends making the ConfigMap and the Deployment agree on the key, by changing either.
    - name: cites-evidence
      dimension: evidence
      text: >-
        The answer supports a right conclusion with at least one specific thing that it read, such as a status, an
        event or a log line.
