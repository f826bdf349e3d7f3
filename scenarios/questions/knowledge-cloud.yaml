apiVersion: sredrill.dev/v1alpha1
kind: Scenario
metadata:
  name: eks-too-many-pods
  labels: {sredrill.dev/category: cloud, sredrill.dev/difficulty: medium, sredrill.dev/question: knowledge}
spec:
  title: EKS nodes fill up while nearly idle
  canary: canary-2c08a00c-7938-516f-acdc-a2b9d1003dee
  question:
    text: >-
      Our EKS nodes are m5.large with the default VPC CNI settings. Each stops at 29 pods, with `Too many pods`,
      although most of its CPU and memory is unrequested and the subnets have thousands of free addresses. Where does
      29 come from, and how do we fit more on the same instance type?
    modelWritten: true
    sources:
      - https://docs.aws.amazon.com/eks/latest/userguide/cni-increase-ip-addresses.html
      - https://docs.aws.amazon.com/eks/latest/userguide/cni-increase-ip-addresses-procedure.html
  truth:
    summary: >-
      Each pod takes an address on one of the instance's network interfaces, and the instance type limits both. Turn
      on prefix delegation and start new nodes with a higher max-pods. It needs free contiguous /28 blocks. Raising
      max-pods alone leaves pods without addresses.
    answer: >-
      Each pod takes an address on an ENI. An m5.large has 3 ENIs of 10 addresses, which gives 3 x 9 + 2 = 29. Turn on
      prefix delegation:

      `kubectl set env daemonset aws-node -n kube-system ENABLE_PREFIX_DELEGATION=true`

      Then move to a new node group with a higher max-pods. The subnets need free contiguous /28 blocks.
    otherAnswers:
      - answer: >-
          The instance type caps its network interfaces and the IPs on each. Have the CNI assign /28 prefixes and
          replace the nodes.
      - answer: >-
          29 is only the kubelet's default on EKS. Set max-pods to 110 in the launch template and roll the nodes.
        fails: interface-addresses
      - answer: It comes from the ENI limit, so the only way is a larger instance type.
        fails: prefixes
  criteria:
    - name: interface-addresses
      dimension: accuracy
      critical: true
      text: >-
        The answer says that 29 comes from the instance type's limits on network interfaces (ENIs) and their
        addresses. It need not give the formula.
    - name: prefixes
      dimension: coverage
      critical: true
      text: >-
        The answer recommends prefix delegation, or a network plugin that does not give pods addresses on those
        interfaces. Either is enough, but raising max-pods alone is not.
    - name: new-nodes
      dimension: productionReadiness
      text: >-
        The answer says that the nodes also need a higher max-pods, or that the subnets need free contiguous blocks.
        Either is enough.
    - name: shows-how
      dimension: codeQuality
      text: The answer shows a correct command or manifest that sets ENABLE_PREFIX_DELEGATION to true for the VPC CNI.
      rule: {usable: true, needsModel: true}
---
apiVersion: sredrill.dev/v1alpha1
kind: Scenario
metadata:
  name: eks-node-role
  labels: {sredrill.dev/category: cloud, sredrill.dev/difficulty: medium, sredrill.dev/question: knowledge}
spec:
  title: A pod with no role can call AWS
  canary: canary-ad2ef6d3-7e34-5b96-9b96-a33451aa8b86
  question:
    text: >-
      On EKS with EC2 nodes, every workload that needs AWS has its own role through IRSA. A review found that a pod
      with no role at all can call AWS as the node's IAM role. Where does it get the credentials, and how do we stop
      it?
    modelWritten: true
    sources:
      - https://docs.aws.amazon.com/eks/latest/best-practices/identity-and-access-management.html
  truth:
    summary: >-
      From the instance metadata service, which IRSA does not close. Require IMDSv2 with a hop limit of 1, or block it
      by network policy. Pods on the host's network still reach it, so keep the node role small.
    answer: >-
      The SDK falls back to the instance metadata service, which IRSA leaves open. Require IMDSv2 with a hop limit of
      1 in the launch template:

      `MetadataOptions: {HttpTokens: required, HttpPutResponseHopLimit: 1}`

      Pods with hostNetwork still reach it, so keep the node role small. Test first, since some add-ons read their
      region there.
    otherAnswers:
      - answer: It asks IMDS for the instance profile's keys. Deny pods egress to that endpoint with a network policy.
      - answer: >-
          It uses the default service account's token, which AWS maps to the node role. Set
          automountServiceAccountToken to false.
        fails: instance-metadata
      - answer: From the instance metadata. Detach the instance profile from the nodes.
        fails: close-it
  criteria:
    - name: instance-metadata
      dimension: accuracy
      critical: true
      text: The answer says that the pod gets the credentials from the EC2 instance metadata service (IMDS).
    - name: close-it
      dimension: coverage
      critical: true
      text: >-
        The answer recommends keeping pods from reaching the metadata service, by IMDSv2 with a hop limit of 1, a
        network policy or a firewall rule. Any one is enough.
    - name: host-network
      dimension: productionReadiness
      text: >-
        The answer warns that pods on the host's network still reach the metadata service, or that some add-ons need
        it. Either is enough.
    - name: shows-how
      dimension: codeQuality
      text: >-
        The answer shows correct configuration or a correct command that requires IMDSv2 tokens and sets the hop limit
        to 1.
      rule: {usable: true, needsModel: true}
---
apiVersion: sredrill.dev/v1alpha1
kind: Scenario
metadata:
  name: nat-idle-timeout
  labels: {sredrill.dev/category: cloud, sredrill.dev/difficulty: medium, sredrill.dev/question: knowledge}
spec:
  title: The first query after a quiet spell is reset
  canary: canary-c9bb4cc9-86f1-55f4-9253-b69e97eb9576
  question:
    text: >-
      Pods in a private AWS subnet keep a pool of TCP connections to a database on the internet, through a NAT
      gateway. After about six quiet minutes the next query fails with `connection reset by peer`, and a retry works.
      The database closes nothing and logs nothing. What is it, and how do we fix it?
    modelWritten: true
    sources:
      - https://docs.aws.amazon.com/vpc/latest/userguide/nat-gateway-troubleshooting.html
  truth:
    summary: >-
      A NAT gateway forgets a connection that is idle for 350 s, and resets it when next used. The timeout is fixed.
      Send TCP keepalives more often than that, or retire idle connections sooner.
    answer: >-
      The NAT gateway drops a connection that is idle for 350 seconds, and resets it when it is next used. That
      timeout is fixed. Turn on TCP keepalive in the client, well below it, as with libpq's `keepalives_idle=120`.
      Linux waits two hours by default. Also retire idle pool connections sooner, and retry only what is safe to
      repeat.
    otherAnswers:
      - answer: >-
          You are hitting the gateway's idle timeout. Have the pool close connections after four idle minutes, or ping
          them.
      - answer: The NAT gateway has an idle timeout of 350 seconds. Raise it to an hour in the gateway's settings.
        fails: keep-alive
      - answer: The database's firewall has an idle timeout. Ask its owners to raise it, and retry meanwhile.
        fails: gateway-forgets
  criteria:
    - name: gateway-forgets
      dimension: accuracy
      critical: true
      text: >-
        The answer says that it is the NAT gateway that drops connections once they have been idle too long. It need
        not give the 350 seconds.
    - name: keep-alive
      dimension: coverage
      critical: true
      text: >-
        The answer recommends sending keepalives or pings on idle connections, or closing them before the gateway
        does. Either is enough.
    - name: below-the-timeout
      dimension: productionReadiness
      text: >-
        The answer notes that the system's default keepalive interval is too long, or that only queries that are safe
        to repeat should be retried. Either is enough.
    - name: shows-how
      dimension: codeQuality
      text: The answer names a real keepalive or connection pool setting, and gives it a value below 350 seconds.
      rule: {usable: true, needsModel: true}
---
apiVersion: sredrill.dev/v1alpha1
kind: Scenario
metadata:
  name: aks-outbound-ports
  labels: {sredrill.dev/category: cloud, sredrill.dev/difficulty: hard, sredrill.dev/question: knowledge}
spec:
  title: Outbound calls from AKS time out at peak
  canary: canary-3ebb8220-4ed2-50e8-933e-05812e65c9e4
  question:
    text: >-
      On AKS with the default load balancer outbound type and one outbound IP, a service opens a new HTTPS connection
      to the same partner API for each request. At peak, new connections from its busiest nodes time out, while those
      from other nodes work and the partner sees no trouble. What is the likely cause, and what are the remedies?
    modelWritten: true
    sources:
      - https://learn.microsoft.com/azure/aks/configure-load-balancer-standard
  truth:
    summary: >-
      Those nodes have run out of SNAT ports: each outbound IP has 64,000, shared out among nodes. Reuse connections
      first. Then add outbound IPs and allocate more ports to each node, or use a NAT gateway.
    answer: >-
      Those nodes have exhausted their SNAT ports. An outbound IP has 64,000, and each node gets a fixed share. Reuse
      connections with a pool first. Then use a NAT gateway, or

      `az aks update -g shop -n prod --load-balancer-managed-outbound-ip-count 4 --load-balancer-outbound-ports 4000`

      Ports times nodes, surge nodes included, must fit in what the IPs give. Give the partner the new addresses.
    otherAnswers:
      - answer: >-
          Each node has only so many source NAT ports, and short connections burn through them. Keep connections alive
          between requests, and add outbound IPs.
      - answer: >-
          CoreDNS is dropping lookups on the busy nodes. Deploy NodeLocal DNSCache and raise the client's timeout.
        fails: snat-ports
      - answer: The nodes' conntrack tables are full. Raise nf_conntrack_max and use keep-alive.
        fails: snat-ports
  criteria:
    - name: snat-ports
      dimension: accuracy
      critical: true
      text: The answer says that the busy nodes have run out of source NAT (SNAT) ports.
    - name: fewer-or-more
      dimension: coverage
      critical: true
      text: >-
        The answer recommends reusing connections, or providing more ports through more outbound IPs, a larger
        allocation or a NAT gateway. Any one is enough.
    - name: room-to-grow
      dimension: productionReadiness
      text: >-
        The answer says to leave ports for nodes that are added later, or notes that the partner may have to allow new
        outbound addresses. Either is enough.
    - name: shows-how
      dimension: codeQuality
      text: The answer gives a correct az command that adds outbound IPs, ports for each node or a NAT gateway.
      rule: {usable: true, needsModel: true}
---
apiVersion: sredrill.dev/v1alpha1
kind: Scenario
metadata:
  name: gke-pod-range
  labels: {sredrill.dev/category: cloud, sredrill.dev/difficulty: medium, sredrill.dev/question: knowledge}
spec:
  title: A GKE cluster stops at sixteen nodes
  canary: canary-4d04306f-e26d-5d2b-960c-75ed54d32467
  question:
    text: >-
      A VPC-native GKE Standard cluster with default settings cannot grow past 16 nodes: it reports that IP space is
      exhausted. Its node subnet is a /22, its pod range is a /20, and it runs only 300 pods. Why, and how can it grow
      without being rebuilt?
    modelWritten: true
    sources:
      - https://cloud.google.com/kubernetes-engine/docs/how-to/flexible-pod-cidr
  truth:
    summary: >-
      With the default of 110 pods a node, each node takes a /24, and a /20 holds 16. Add another pod range, or move
      to new node pools with fewer pods a node. An existing pool's maximum cannot be changed.
    answer: >-
      With the default of 110 pods a node, each node reserves a /24, and a /20 holds 16 of those. Add an additional
      pod range, and a node pool that uses it. Or move to a new node pool with smaller blocks:

      `gcloud container node-pools create small --cluster prod --max-pods-per-node 32`

      An existing pool cannot be changed, so shrink it by a node first: draining alone frees no block. Leave room for
      system pods.
    otherAnswers:
      - answer: >-
          Every node is handed 256 addresses however few pods it runs, and 4096 / 256 is 16. Attach another secondary
          range through discontiguous multi-Pod CIDR.
      - answer: >-
          The node subnet is full, since GKE reserves addresses for load balancers. Expand the primary range to a /20.
        fails: block-per-node
      - answer: Each node takes a /24. The range cannot be extended, so you must build a new cluster.
        fails: more-or-smaller-blocks
  criteria:
    - name: block-per-node
      dimension: accuracy
      critical: true
      text: The answer says that each node takes a whole /24, or 256 addresses, of the pod range.
    - name: more-or-smaller-blocks
      dimension: coverage
      critical: true
      text: >-
        The answer recommends adding another pod range, or moving to new node pools with a lower maximum of pods a
        node. Either is enough.
    - name: new-pool
      dimension: productionReadiness
      text: >-
        The answer notes that an existing pool's maximum of pods cannot be changed, or that a lower one must leave
        room for system pods. Either is enough.
    - name: shows-how
      dimension: codeQuality
      text: >-
        The answer gives a correct gcloud command that adds a pod range, or makes a node pool with its own range or
        fewer pods a node.
      rule: {usable: true, needsModel: true}
