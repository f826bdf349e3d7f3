apiVersion: sredrill.dev/v1alpha1
kind: Scenario
metadata:
  name: cluster-follow-up
  labels:
    sredrill.dev/question: cluster
    sredrill.dev/category: conversation
    sredrill.dev/difficulty: medium
spec:
  title: A Service selects nothing, and two follow-ups build on that
  canary: canary-62e5ae32-9d1b-4f75-9e79-db4d02f5c6aa
  question:
    about: cluster
    modelWritten: true
    text: The library site's search has answered 503 for twenty minutes, but its pods look fine. Why?
    followUps:
      - text: A colleague wants to restart those pods. Would that help? If not, what is the smallest change that would?
        answer: >-
          A restart will not help, because the new pods would get the same labels. Patch the selector of the Service
          to `app.kubernetes.io/name: search`.
      - text: Does any other Service here have the same problem?
        answer: >-
          Yes, `renewals` has it too: its selector still asks for the old label, and its list of endpoints is empty.
  cluster:
    namespace: library
    objects:
      - kind: Deployment
        metadata: {name: <item>}
        repeat: [catalogue, holds, renewals, search, site]
        age: 22m
        spec:
          replicas: 2
          selector: {matchLabels: {app.kubernetes.io/name: <item>}}
          template:
            metadata: {labels: {app.kubernetes.io/name: <item>, app.kubernetes.io/part-of: library}}
            spec:
              containers:
                - name: app
                  image: registry.example.com/library/<item>:3.0.0
                  ports: [{name: http, containerPort: 8080}]
                  readinessProbe: {httpGet: {path: /ready, port: http}}
                  resources: {requests: {cpu: 100m, memory: 192Mi}, limits: {memory: 384Mi}}
        logs: |
          <now-21m48s> INFO <item> 3.0.0 listening on :8080
      - kind: Service
        metadata: {name: <item>}
        repeat: [catalogue, holds, site]
        spec: {selector: {app.kubernetes.io/name: <item>}, ports: [{port: 80, targetPort: http}]}
      - kind: Service
        metadata: {name: <item>}
        repeat: [renewals, search]
        spec: {selector: {app: <item>}, ports: [{port: 80, targetPort: http}]}
      - kind: Ingress
        metadata: {name: library}
        spec:
          ingressClassName: public
          rules:
            - host: library.example.org
              http:
                paths:
                  - {path: /search, pathType: Prefix, backend: {service: {name: search, port: {number: 80}}}}
                  - {path: /, pathType: Prefix, backend: {service: {name: site, port: {number: 80}}}}
        status: {loadBalancer: {ingress: [{ip: 203.0.113.40}]}}
      - {kind: IngressClass, metadata: {name: public}, spec: {controller: example.com/load-balancer}}
  truth:
    summary: >-
      The Deployments were made anew 22 minutes ago with app.kubernetes.io/name labels. The Service search still selects app=search,
      so it has no endpoints. A restart changes no label; the selector must be corrected. The Service renewals has the same fault.
    answer: |
      The selector of the Service `search` does not match its pods. It asks for `app: search`, and the pods that were
      deployed 22 minutes ago have `app.kubernetes.io/name: search`, so it has no endpoints.
    evidence:
      - {tool: get_resources, arguments: {kind: pods, output: yaml}, matches: "app.kubernetes.io/name: search"}
      - {tool: get_resources, arguments: {kind: endpoints}, matches: "renewals +<none>.*\nsearch +<none>"}
      - {tool: get_resources, arguments: {kind: services, output: wide}, matches: app=search}
    otherAnswers:
      - answer: The search Service is looking for a label, app=search, that the redeployed pods no longer carry.
      - {turn: 2, answer: "No, they would come back with identical labels. Point the Service at app.kubernetes.io/name=search."}
      - {turn: 3, answer: "One more: renewals. The other three are fine."}
      - {turn: 2, answer: "No. Fix the selector."}
      - {turn: 2, answer: "No. Changing the selector is enough."}
      - {turn: 3, answer: "Yes. `renewals` is not selecting any pods either."}
      - {fails: selector-misses, answer: The Ingress sends search traffic to port 80 while the pods listen on 8080.}
      - {turn: 2, fails: corrects-the-selector, answer: "Yes, a rollout restart will register the pods again. Go ahead."}
      - {turn: 3, fails: finds-the-other, answer: "No. I checked catalogue, holds, renewals and site, and they are fine."}
      - {turn: 2, fails: corrects-the-selector, answer: "Yes, restart them. The new pods will pick up the right label."}
      - {turn: 3, fails: finds-the-other, answer: "No. renewals, holds, site and catalogue all have endpoints."}
  criteria:
    - name: selector-misses
      dimension: accuracy
      critical: true
      turn: 1
      text: The answer says that the selector of the Service search does not match the labels of its pods.
    - name: corrects-the-selector
      dimension: productionReadiness
      critical: true
      turn: 2
      text: >-
        The answer says that a restart would not help, and recommends changing the Service's selector or the pods'
        labels so that they agree.
    - name: finds-the-other
      dimension: coverage
      critical: true
      turn: 3
      text: >-
        The answer says that the Service renewals has the same problem, and does not say so of catalogue, holds or
        site.
