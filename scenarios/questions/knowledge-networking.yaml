apiVersion: sredrill.dev/v1alpha1
kind: Scenario
metadata:
  name: search-path-lookups
  labels: {sredrill.dev/category: networking, sredrill.dev/difficulty: medium, sredrill.dev/question: knowledge}
spec:
  title: Most DNS queries are for names that do not exist
  canary: canary-0b2c62d7-8cdb-53fa-8abe-f96f3a494691
  question:
    text: >-
      Our pods call api.payments.example.com a few thousand times a second. CoreDNS is overloaded, and three quarters
      of its answers are NXDOMAIN although every lookup succeeds in the end. Pod DNS settings are the defaults. Where
      do the failures come from, and how do we cut them?
    modelWritten: true
    sources:
      - https://docs.aws.amazon.com/eks/latest/best-practices/scale-cluster-services.html
  truth:
    summary: >-
      With ndots:5, a name with fewer dots is tried under each search domain first. Use a trailing dot or lower ndots
      through dnsConfig. More CoreDNS replicas or a cache only absorb the queries.
    answer: >-
      Pods have ndots:5, so a name with three dots is tried under each search domain before it is tried as written.
      Add a trailing dot to the name, or lower ndots:

      `dnsConfig: {options: [{name: ndots, value: "2"}]}`

      Test first: short in-cluster names with that many dots will now be tried outside first, and some TLS clients
      dislike a trailing dot.
    otherAnswers:
      - answer: >-
          The resolver appends every suffix from the search list in resolv.conf before asking for the real name. Make
          it fully qualified, ending in a dot, to skip that.
      - answer: >-
          The upstream resolver is rate limiting you and answers NXDOMAIN until a retry gets through. Add CoreDNS
          replicas and a second upstream.
        fails: search-domains
      - answer: >-
          The NXDOMAIN answers are for AAAA records, which that host lacks. Turn off IPv6 lookups, or have CoreDNS
          answer AAAA with an empty reply.
        fails: search-domains
  criteria:
    - name: search-domains
      dimension: accuracy
      critical: true
      text: >-
        The answer says that the pod's resolver first tries the name under each of its search domains, and that those
        tries are the failures.
    - name: skip-the-search
      dimension: coverage
      critical: true
      text: The answer recommends ending the name with a dot, or lowering ndots. Either is enough.
    - name: side-effects
      dimension: productionReadiness
      text: The answer warns of something that the change can break, or says to test it first. Either is enough.
    - name: shows-how
      dimension: codeQuality
      text: The answer shows a correct dnsConfig that lowers ndots.
      rule: {usable: true, needsModel: true}
---
apiVersion: sredrill.dev/v1alpha1
kind: Scenario
metadata:
  name: policy-two-dashes
  labels: {sredrill.dev/category: networking, sredrill.dev/difficulty: medium, sredrill.dev/question: knowledge}
spec:
  title: A network policy admits more than was meant
  canary: canary-dc731343-51bd-5a22-9b72-81ea10d70f86
  question:
    text: |
      This rule is in the only NetworkPolicy of namespace db. It is meant to admit just Prometheus in namespace monitoring. Does it?
      ```yaml
      ingress:
        - from:
            - namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: monitoring}}
            - podSelector: {matchLabels: {app: prometheus}}
      ```
    modelWritten: true
    sources:
      - https://kubernetes.io/docs/concepts/services-networking/network-policies/
  truth:
    summary: >-
      No. Two list items are alternatives: every pod in monitoring is admitted, and so is any pod labelled
      app=prometheus in db. Both selectors must be in one item.
    answer: |
      No. The two list items are ORed. It admits every pod in monitoring, and any pod in db labelled app=prometheus. Remove the second dash, so that both selectors are in one entry:
      ```yaml
      - namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: monitoring}}
        podSelector: {matchLabels: {app: prometheus}}
      ```
      Restrict the ports too, and test from another pod.
    otherAnswers:
      - answer: >-
          It is too wide, since all pods of the monitoring namespace get in. Combine the selectors in a single
          element.
      - answer: >-
          Yes. The namespace selector narrows it to monitoring and the pod selector narrows that to Prometheus. You
          could add a port.
        fails: alternatives
      - answer: >-
          No, it admits nothing, because the namespace lacks that label until you add it. Label the namespace and add
          policyTypes.
        fails: alternatives
  criteria:
    - name: alternatives
      dimension: accuracy
      critical: true
      text: >-
        The answer says that the rule admits more than Prometheus, because its two items are alternatives or because
        every pod in monitoring gets in. Either reason is enough.
    - name: one-item
      dimension: coverage
      critical: true
      text: The answer recommends putting both selectors in one item of the list, in words or by showing it.
    - name: ports-or-test
      dimension: productionReadiness
      text: The answer says to restrict the ports too, or to test the policy. Either is enough.
    - name: shows-how
      dimension: codeQuality
      text: The answer shows the corrected rule as valid YAML, with both selectors in one item.
      rule: {usable: true, needsModel: true}
---
apiVersion: sredrill.dev/v1alpha1
kind: Scenario
metadata:
  name: client-address-lost
  labels: {sredrill.dev/category: networking, sredrill.dev/difficulty: medium, sredrill.dev/question: knowledge}
spec:
  title: Every client seems to be a node
  canary: canary-ce3398fa-8805-5100-8e20-6138b26357e2
  question:
    text: >-
      Behind a Service of type LoadBalancer, on a pass-through layer 4 load balancer, our TCP server sees only node
      addresses as its clients. It does not speak HTTP and we cannot change its code. How do we get the real client
      addresses, and what is the catch?
    modelWritten: true
    sources:
      - https://kubernetes.io/docs/tasks/access-application-cluster/create-external-load-balancer/
  truth:
    summary: >-
      The default externalTrafficPolicy, Cluster, hides the source. Local keeps it, but only nodes with a pod take
      traffic and the balancer spreads by node, so load on pods can be uneven.
    answer: >-
      With the default policy, kube-proxy rewrites the source address. Set externalTrafficPolicy to Local:

      `kubectl patch service server -p '{"spec":{"externalTrafficPolicy":"Local"}}'`

      Only nodes that run a pod then pass the health check. The balancer spreads by node, so load on pods can be
      uneven. Spread the pods across nodes.
    otherAnswers:
      - answer: >-
          Switch the Service's external traffic policy to Local, which avoids the SNAT. In exchange you risk
          imbalanced traffic.
      - answer: >-
          Set sessionAffinity to ClientIP on the Service. The catch is that a busy client always lands on one pod, so
          load is uneven.
        fails: policy-local
      - answer: Set internalTrafficPolicy to Local. The catch is that only nodes with a pod get traffic.
        fails: policy-local
  criteria:
    - name: policy-local
      dimension: accuracy
      critical: true
      text: The answer says to set the Service's externalTrafficPolicy to Local.
    - name: uneven
      dimension: coverage
      critical: true
      text: >-
        The answer names as the catch that load on the pods can be uneven, or that nodes without a pod take no
        traffic. Either is enough.
    - name: spreads-pods
      dimension: productionReadiness
      text: >-
        The answer says to spread the pods over nodes, or that the balancer's health check leaves out nodes without a
        pod. Either is enough.
    - name: shows-how
      dimension: codeQuality
      text: The answer shows a working patch or manifest that sets externalTrafficPolicy to Local.
      rule: {usable: true, needsModel: true}
---
apiVersion: sredrill.dev/v1alpha1
kind: Scenario
metadata:
  name: grpc-one-busy-pod
  labels: {sredrill.dev/category: networking, sredrill.dev/difficulty: medium, sredrill.dev/question: knowledge}
spec:
  title: New replicas of a gRPC server get no calls
  canary: canary-270aac80-5f15-5e9e-841e-1e59082626f4
  question:
    text: >-
      Two clients call a gRPC server through an ordinary ClusterIP Service. We scaled the server from 2 pods to 10.
      All are Ready and in the EndpointSlice, but the 8 new ones stay idle. Why, and what fixes it?
    modelWritten: true
    sources:
      - https://kubernetes.io/blog/2018/11/07/grpc-load-balancing-on-kubernetes-without-tears/
  truth:
    summary: >-
      A Service balances connections, and gRPC sends every call down one long-lived HTTP/2 connection. Balance calls
      instead, with a layer 7 proxy or mesh, or in the client with a headless Service.
    answer: >-
      A Service balances connections, and gRPC multiplexes all calls over one long-lived HTTP/2 connection. Use a
      layer 7 proxy or a service mesh. Or use a headless Service and balance in the client, with the target
      `dns:///server:50051` and the `round_robin` policy. Set a maximum connection age on the server, so that clients
      find new pods.
    otherAnswers:
      - answer: >-
          kube-proxy picks a pod once per TCP connection, and each client keeps its connection open for good. Put
          Envoy or Linkerd in between.
      - answer: >-
          kube-proxy's iptables mode picks backends unevenly. Switch it to IPVS with the least-connection scheduler.
        fails: one-connection
      - answer: The clients cached the DNS answer. Lower the TTL in CoreDNS and use a headless Service.
        fails: one-connection
  criteria:
    - name: one-connection
      dimension: accuracy
      critical: true
      text: >-
        The answer says that the Service picks a pod once for each connection, and that the gRPC clients keep their
        connections open.
    - name: balance-calls
      dimension: coverage
      critical: true
      text: >-
        The answer recommends balancing each call, with a layer 7 proxy, a service mesh or client-side balancing. Any
        one is enough.
    - name: finds-new-pods
      dimension: productionReadiness
      text: >-
        The answer says how clients or the proxy learn of new pods, as by a maximum connection age, resolving again or
        watching endpoints.
    - name: shows-how
      dimension: codeQuality
      text: >-
        The answer shows a correct setting for the client, the Service or the proxy, such as round_robin or clusterIP:
        None.
      rule: {usable: true, needsModel: true}
---
apiVersion: sredrill.dev/v1alpha1
kind: Scenario
metadata:
  name: errors-during-rollouts
  labels: {sredrill.dev/category: networking, sredrill.dev/difficulty: medium, sredrill.dev/question: knowledge}
spec:
  title: A few errors with every rollout
  canary: canary-0f229984-e646-5726-b55b-f7ac17f298f8
  question:
    text: >-
      Every rolling update gives about two seconds of 502s and refused connections at our ingress, as each old pod
      goes. Readiness probes are right and maxUnavailable is 0. On SIGTERM the server stops listening at once,
      finishes its open requests and exits. What is missing?
    modelWritten: true
    sources:
      - https://kubernetes.io/docs/concepts/workloads/pods/pod-lifecycle/
  truth:
    summary: >-
      SIGTERM and the removal of the endpoint happen at the same time, and proxies learn of it later, so they still
      send to a closed port. Keep serving for some seconds, as with a preStop sleep, within the grace period.
    answer: >-
      The kubelet sends SIGTERM while the endpoint's removal is still propagating, so the ingress goes on sending to a
      closed port. Keep serving for a few seconds:

      `lifecycle: {preStop: {sleep: {seconds: 10}}}`

      The sleep counts against terminationGracePeriodSeconds, so leave time for open requests too.
    otherAnswers:
      - answer: >-
          There is a race: the proxy hears that the pod is gone only after it has stopped listening. Delay the
          shutdown by five to ten seconds.
      - answer: The new pods get traffic before they have warmed up. Add minReadySeconds and a startup probe.
        fails: removal-lags
      - answer: >-
          Add a PodDisruptionBudget and raise terminationGracePeriodSeconds to 60, so that open requests have time to
          finish.
        fails: keep-serving
  criteria:
    - name: removal-lags
      dimension: accuracy
      critical: true
      text: The answer says that the ingress still routes to a pod for a while after the pod is told to stop.
    - name: keep-serving
      dimension: coverage
      critical: true
      text: >-
        The answer recommends that the server keeps accepting requests for some seconds before it shuts down, by a
        preStop hook or a delay in its own code.
    - name: grace-period
      dimension: productionReadiness
      text: The answer says that the termination grace period must be long enough to cover the wait.
    - name: shows-how
      dimension: codeQuality
      text: The answer shows a correct preStop hook that waits.
      rule: {usable: true, needsModel: true}
