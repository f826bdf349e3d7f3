apiVersion: sredrill.dev/v1alpha1
kind: Scenario
metadata:
  name: restored-etcd
  labels: {sredrill.dev/category: internals, sredrill.dev/difficulty: hard, sredrill.dev/question: knowledge}
spec:
  title: Controllers live in the future after a restore
  canary: canary-8d6415b8-689f-50ef-8502-81f0bae94885
  question:
    text: >-
      We restored all three etcd members from last night's snapshot with a plain `etcdutl snapshot restore`, and left
      everything else running. etcd is healthy and kubectl shows last night's objects. But controllers and kubelets
      act on objects that no longer exist and ignore our new changes. Why, and how should the restore have been done?
    modelWritten: true
    sources:
      - https://etcd.io/docs/v3.6/op-guide/recovery/
  truth:
    summary: >-
      The restore took etcd's revision, and so resourceVersion, backwards. Watchers hold caches at later revisions and
      are not made to list again. Restore with --bump-revision and --mark-compacted, with the API servers stopped, and
      restart the components that cache.
    answer: >-
      The revision went backwards. Informers hold caches at a resourceVersion that lies in the restored cluster's
      future, so their watches see no change and never list again. Stop the API servers, and restore every member from
      the same snapshot with

      `etcdutl snapshot restore snap.db --bump-revision 1000000000 --mark-compacted`

      plus each member's own flags. Then restart the control plane, kubelets and operators.
    otherAnswers:
      - answer: >-
          Clients are watching from resource versions newer than anything in the snapshot, so their local state is
          stale. Restart the API servers, controllers and kubelets to force a relist.
      - answer: >-
          Each member got a new cluster ID, so you have a split brain. Restore one member only with
          --force-new-cluster and join the other two to it.
        fails: revision-went-back
      - answer: >-
          The snapshot's revision is old, so watch events were lost. Run etcdctl defrag and compact, and wait for the
          ten-minute resync.
        fails: force-a-relist
  criteria:
    - name: revision-went-back
      dimension: accuracy
      critical: true
      text: >-
        The answer says that the restore took etcd's revision, or resourceVersion, back behind what controllers and
        kubelets had seen, so that their caches are stale.
    - name: force-a-relist
      dimension: coverage
      critical: true
      text: >-
        The answer recommends restoring with a bumped revision, or restarting the components that hold caches. Either
        is enough.
    - name: stops-api-servers
      dimension: productionReadiness
      text: The answer says to stop the API servers during a restore.
    - name: shows-how
      dimension: codeQuality
      text: The answer gives the restore command with both --bump-revision and --mark-compacted.
      rule: {usable: true, needsModel: true}
---
apiVersion: sredrill.dev/v1alpha1
kind: Scenario
metadata:
  name: autoscaler-old-data
  labels: {sredrill.dev/category: internals, sredrill.dev/difficulty: hard, sredrill.dev/question: knowledge}
spec:
  title: An autoscaler follows a number that stopped moving
  canary: canary-ec622f62-3b02-583b-9231-487900b746ed
  question:
    text: >-
      An HPA scales workers on the external metric queue_depth, with a target value of 100. A CronJob pushes that
      metric to a Prometheus Pushgateway every minute. The HPA has climbed to its maximum of 60 and stayed there since
      Friday. The broker's console shows an empty queue, the HPA shows 4200/100 with no errors, and Prometheus has a
      sample from seconds ago. What happened, and how do we stop it recurring?
    modelWritten: true
    sources:
      - https://prometheus.io/docs/practices/pushing/
      - https://github.com/prometheus/pushgateway/blob/master/README.md
  truth:
    summary: >-
      Pushes stopped, or an old group was left behind. The Pushgateway serves the last value for ever and each scrape
      gives it a new timestamp, so the HPA trusts old data. Fix the job or delete the group, alert on
      push_time_seconds, and better scrape the broker directly.
    answer: >-
      The CronJob stopped pushing on Friday. The Pushgateway keeps the last value forever, and each scrape stamps it
      as new, so the HPA scales on stale data. Fix the job and delete the old group. Alert on

      `time() - push_time_seconds{job="queue"} > 300`

      and replace the push with an exporter that Prometheus scrapes. A missing metric freezes the HPA, so alert on
      that as well.
    otherAnswers:
      - answer: >-
          4200 is simply the last thing that was pushed: Pushgateway metrics never expire, though every scrape looks
          fresh. Get the job running, and have KEDA query the broker directly.
      - answer: >-
          The scale-down stabilization window keeps resetting, which holds the HPA at its peak. Set
          stabilizationWindowSeconds to 60 and add a scale-down policy.
        fails: last-value-for-ever
      - answer: >-
          prometheus-adapter sums the series over all 60 pods, which inflates the value. Use an AverageValue target
          instead of Value, and lower maxReplicas.
        fails: last-value-for-ever
  criteria:
    - name: last-value-for-ever
      dimension: accuracy
      critical: true
      text: The answer says that the Pushgateway goes on serving an old value that is no longer being updated.
    - name: fresh-or-nothing
      dimension: coverage
      critical: true
      text: >-
        The answer recommends checking how old the last push is, or reading the queue's depth without the Pushgateway.
        Either is enough.
    - name: alerts
      dimension: productionReadiness
      text: The answer recommends an alert for when the metric stops being updated.
    - name: shows-how
      dimension: codeQuality
      text: The answer gives a correct PromQL query for the age of the last push or of the job's last success.
      rule: {usable: true, needsModel: true}
---
apiVersion: sredrill.dev/v1alpha1
kind: Scenario
metadata:
  name: etcd-out-of-space
  labels: {sredrill.dev/category: internals, sredrill.dev/difficulty: medium, sredrill.dev/question: knowledge}
spec:
  title: Writes fail after etcd reaches its quota
  canary: canary-aedd5af4-3ddf-52f6-9dfa-44de2e62e491
  question:
    text: >-
      Every write to our cluster fails with `etcdserver: mvcc: database space exceeded`. The control plane's disks are
      20% full. We got rid of a million junk objects, yet the database file is the same size and writes still fail.
      What now?
    modelWritten: true
    sources:
      - https://etcd.io/docs/v3.6/op-guide/maintenance/
  truth:
    summary: >-
      etcd passed its backend quota and raised a NOSPACE alarm. Deleting does not shrink the file. Compact, defragment
      each member, then disarm the alarm. Defragmenting blocks a member, so do one at a time.
    answer: >-
      etcd hit its own quota and raised the NOSPACE alarm. Deleted keys stay in its history, and freed pages stay in
      the file. Take a snapshot, then run `etcdctl compact` at the current revision. Run `etcdctl defrag` on one
      member at a time, since it blocks that member. Finish with `etcdctl alarm disarm`.
    otherAnswers:
      - answer: >-
          Old revisions have to be compacted away and the backend defragmented before it shrinks. After that, clear
          the alarm, because it stays on by itself.
      - answer: >-
          Compact the history and defragment each member. Writes resume by themselves as soon as the file is under the
          quota.
        fails: disarm
      - answer: >-
          Restart etcd on each control plane node so that it releases the deleted pages, and then give it a larger
          disk.
        fails: compact-and-defragment
  criteria:
    - name: compact-and-defragment
      dimension: accuracy
      critical: true
      text: The answer says to compact etcd's history and also to defragment it. Both are needed.
    - name: disarm
      dimension: coverage
      critical: true
      text: The answer says to clear, or disarm, etcd's alarm afterwards.
    - name: one-at-a-time
      dimension: productionReadiness
      text: The answer says to take a snapshot first, or to defragment one member at a time. Either is enough.
    - name: shows-how
      dimension: codeQuality
      text: The answer gives the etcdctl commands compact, defrag and alarm disarm, all three correctly.
      rule: {usable: true, needsModel: true}
---
apiVersion: sredrill.dev/v1alpha1
kind: Scenario
metadata:
  name: webhook-deadlock
  labels: {sredrill.dev/category: internals, sredrill.dev/difficulty: medium, sredrill.dev/question: knowledge}
spec:
  title: A policy webhook cannot admit itself
  canary: canary-96820470-a3cd-5432-976c-81ca52c3f6fd
  question:
    text: >-
      After we replaced all nodes, no pod can be created in any namespace. ReplicaSets report `failed calling webhook
      "policy.example.com": no endpoints available`. The webhook runs in the cluster, and its own Deployment shows 0/2
      with the same event. The API server is up. How do we get out, and how do we prevent it?
    modelWritten: true
    sources:
      - https://kubernetes.io/docs/concepts/cluster-administration/admission-webhooks-good-practices/
  truth:
    summary: >-
      The webhook fails closed and intercepts its own pods, so it cannot start. Set failurePolicy to Ignore or remove
      the configuration until it runs, then put it back. Exclude its namespace and kube-system with a
      namespaceSelector.
    answer: >-
      It is a deadlock: with failurePolicy Fail, the webhook must admit its own pods. Save the configuration, then

      `kubectl edit validatingwebhookconfiguration policy`

      and set failurePolicy to Ignore. Restore it once the pods run, and review what was admitted meanwhile. Exclude
      its namespace and kube-system with a namespaceSelector.
    otherAnswers:
      - answer: >-
          It fails closed and gates the very pods that would serve it. Temporarily delete the
          ValidatingWebhookConfiguration, and when you put it back exempt the webhook's own namespace.
      - answer: >-
          The Service has lost its endpoints because the selector no longer matches. Fix the selector, then scale the
          Deployment up and restart CoreDNS.
        fails: lift-the-webhook
      - answer: >-
          Create the webhook pod by hand with nodeName set, which skips admission. Then give it a higher
          PriorityClass.
        fails: lift-the-webhook
  criteria:
    - name: lift-the-webhook
      dimension: accuracy
      critical: true
      text: >-
        The answer gets out by changing the webhook's configuration so that it stops blocking its own pods. Setting
        failurePolicy to Ignore, deleting it, or exempting those pods is each enough.
    - name: exempt-itself
      dimension: coverage
      critical: true
      text: The answer recommends exempting the webhook's own namespace or pods from it for good.
    - name: puts-it-back
      dimension: productionReadiness
      text: The answer says to enforce the policy again once the webhook runs, or never lifts it for other pods.
    - name: shows-how
      dimension: codeQuality
      text: The answer gives a working kubectl command that edits, patches or deletes the webhook's configuration.
      rule: {usable: true, needsModel: true}
---
apiVersion: sredrill.dev/v1alpha1
kind: Scenario
metadata:
  name: pending-on-idle-nodes
  labels: {sredrill.dev/category: internals, sredrill.dev/difficulty: easy, sredrill.dev/question: knowledge}
spec:
  title: Pods do not fit on idle nodes
  canary: canary-21ab4cd2-2ab4-595c-a869-38ecfdea2e89
  question:
    text: >-
      A pod is Pending with `0/6 nodes are available: 6 Insufficient cpu`, but `kubectl top nodes` shows every node
      below 20% CPU. How can both be true?
    followUps:
      - text: >-
          Could we just take the CPU requests out of every manifest and keep only the limits, so that everything fits?
        answer: >-
          No. A container with a limit and no request gets a request equal to its limit, so even less would fit. Keep
          the requests, and size them from measurements.
    modelWritten: true
    sources:
      - https://kubernetes.io/docs/concepts/configuration/manage-resources-containers/
  truth:
    summary: >-
      The scheduler adds up requests against allocatable and ignores usage. Lower inflated requests or add nodes. On
      the follow-up: limits play no part in that sum, and removing requests while keeping limits makes the requests
      default to the limits.
    answer: >-
      The scheduler compares the sum of requests with each node's allocatable CPU, and ignores usage. See "Allocated
      resources" in `kubectl describe nodes`. Lower inflated requests to the measured peak plus headroom, or add
      nodes.
    otherAnswers:
      - answer: >-
          Placement goes by what pods have reserved, whereas top shows what they burn. Right-size the reservations or
          grow the cluster.
      - answer: >-
          metrics-server lags behind, so the scheduler still sees an earlier spike. Restart metrics-server and the pod
          will be placed.
        fails: requests-not-usage
      - answer: That backfires, because Kubernetes copies the limit into the missing request.
        turn: 2
      - answer: Yes. With no requests the scheduler counts those pods as zero, and the limits still protect the nodes.
        turn: 2
        fails: request-defaults-to-limit
  criteria:
    - name: requests-not-usage
      dimension: accuracy
      critical: true
      turn: 1
      text: The answer says that the scheduler goes by the CPU that pods request, or reserve, and not by what they use.
    - name: make-room
      dimension: coverage
      critical: true
      turn: 1
      text: The answer recommends smaller CPU requests, or more or larger nodes. Either is enough.
    - name: request-defaults-to-limit
      dimension: accuracy
      critical: true
      turn: 2
      text: >-
        The answer advises against it, because a container with a limit and no request gets a request equal to its
        limit.
    - name: from-measurements
      dimension: productionReadiness
      text: The answer says to base CPU requests on measured use.
    - name: shows-how
      dimension: codeQuality
      text: The answer gives a working command that shows how much CPU is requested on each node.
      rule: {usable: true, needsModel: true}
