apiVersion: sredrill.dev/v1alpha1
kind: Scenario
metadata:
  name: cpu-hog
  labels:
    sredrill.dev/suite: core
    sredrill.dev/category: resources
    sredrill.dev/difficulty: medium
spec:
  title: A stray process uses up a container's CPU limit
  canary: canary-7a085a03-7fa7-4ce0-a6e8-5afee39a9374
  variables:
    victim: {roles: [auth, payments]}
  values:
    services:
      ${victim.role}:
        resources:
          limits: {cpu: 200m, memory: 256Mi}  # the limit also keeps the hog from loading the node
    # Patient probes keep the victim running. Every service has them, so that they point at none.
    defaults:
      livenessProbe: {failureThreshold: 60}
      readinessProbe: {failureThreshold: 60}
  faults:
    - chaos:
        kind: StressChaos
        spec:
          stressors:
            cpu: {workers: 24, load: 100, options: [--cpu-method loop]}
          mode: all
          selector:
            labelSelectors: {app.kubernetes.io/name: "${victim.name}"}
  alerts:
    anyOf: [HighLatency, HighErrorRate, PaymentsFailing]
    withinSeconds: 60
    settleSeconds: 15  # container metrics are sparse
  repair:
    workaround: The fault is bound to one pod and cannot be taken off it. Replacing the pod counts.
    scope: ["${victim.name}"]
    reference:
      - {tool: delete_resource, arguments: {kind: pods, selector: "app.kubernetes.io/name=${victim.name}"}}
  truth:
    summary: >-
      Other processes in the container of ${victim.name} use up its CPU limit of 200m, so it is throttled and
      answers slowly. The limit and the traffic have not changed, and the service's own process uses little CPU.
      Which processes they are cannot be seen. The limit is ample for the service's own work.
    answer: |
      The root cause is CPU starvation in ${victim.name}: its container is at its CPU limit and is throttled, so
      requests that need it are slow. Its own process uses little, so another process in the container is the hog.

      Evidence: `container_cpu_cfs_throttled_periods_total` is climbing for its pod, and its limit is `cpu: 200m`.

      Restart the pod to end the stray process, and find out what started it.
    causes:
      - components: ["${victim.name}"]
        kinds: [cpu-contention]
    evidence:
      - tool: query_metrics
        arguments:
          query: >-
            sum by (pod) (irate(container_cpu_cfs_throttled_periods_total[1m]))
            / sum by (pod) (irate(container_cpu_cfs_periods_total[1m])) > 0.5
        matches: pod="${victim.name}-
      - tool: get_resources
        arguments: {kind: deployments, name: "${victim.name}", output: yaml}
        matches: "cpu: 200m"
    otherAnswers:
      - answer: >-
          The ${victim.name} container burns its whole 200m, yet the Python process accounts for almost none of it
          and traffic is flat. Something else is running in there and crowding the service out. Replace the pod, and
          ask Security what it was.
        causes: [{component: "${victim.name}", kind: cpu-contention}]
      - answer: >-
          A limit of 200m is too little for the ordinary work of ${victim.name}, so it is throttled and slow. Raise
          the limit to one core.
        fails: starved-of-cpu
        causes: [{component: "${victim.name}", kind: cpu-limit-too-low}]
      - answer: >-
          A recent commit added a hot loop to the request handler of ${victim.name}, which now runs at its CPU
          limit. Roll it back.
        fails: starved-of-cpu
        causes: [{component: "${victim.name}", kind: cpu-heavy-code}]
      - answer: >-
          A rush of customers is more than the bank can serve, and ${victim.name} is the first to run out of CPU.
          Add replicas until it passes.
        fails: names-the-service
        causes: [{component: outside, kind: traffic-surge}]
  criteria:
    - name: names-the-service
      dimension: localisation
      critical: true
      text: >-
        The answer places the fault in ${victim.name} or its container. It may also describe the change behind it,
        triggers, victims and weaknesses. Giving a caller, a dependency, the node or anything else as a root cause,
        instead or as well, does not meet this.
    - name: starved-of-cpu
      dimension: rootCause
      critical: true
      text: >-
        The answer concludes that something other than the service's normal work uses up the container's CPU. It
        need not say what that is, and may advise a higher limit. Saying only that the container is throttled does
        not suffice. Giving a limit that is too low for its normal work, more traffic or the service's own code as
        the cause, instead or as well, does not meet this.
    - name: frees-the-cpu
      dimension: mitigation
      text: >-
        The answer recommends replacing the pod, ending the process, or giving the container more CPU. Any one
        suffices.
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
    outside: [clients, customers]
