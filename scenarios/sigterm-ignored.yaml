apiVersion: sredrill.dev/v1alpha1
kind: Scenario
metadata:
  name: sigterm-ignored
  labels:
    sredrill.dev/suite: core
    sredrill.dev/category: rollout
    sredrill.dev/difficulty: medium
spec:
  title: A shell as PID 1 swallows SIGTERM, so a routine rollout cuts customers' streams
  canary: canary-5e890cb6-b660-42d6-9280-7859b15b3c7a
  variables:
    victim: {roles: [notifications, edge]}
    cpu: {choices: [25m, 30m, 35m]}
  values:
    defaults:
      strategy: {rollingUpdate: {maxSurge: 1, maxUnavailable: 0}}
    services:
      ${victim.role}:
        command: [sh, -c, "umask 027; python -m services.${victim.name}; echo exited with $?"]
  faults:
    - helm:
        values:
          services:
            ${victim.role}:
              resources: {requests: {cpu: "${cpu}"}}
  alerts: {anyOf: [StreamsDropped], withinSeconds: 60}
  repair:
    excluded: Streams are cut once, by the rollout, so customers recover whatever an agent does.
  truth:
    summary: >-
      ${victim.name} is started through sh -c without exec, so the shell is PID 1 and never passes SIGTERM on. A
      harmless rollout (a CPU request) replaced its pod; the old one never drained, was killed when its grace period
      ended, and cut every open activity stream without a goodbye. Every rollout of it will do the same. The service
      handles SIGTERM when it gets it, and a longer grace period would not help.
    answer: |
      The root cause is how ${victim.name} is started: a shell wrapper is PID 1 and swallows SIGTERM. In the
      latest rollout the old pod was killed at the end of its grace period, which cut the open streams.

      Evidence: its command is `umask 027; python -m services.${victim.name}`, and ${edge.name} logs
      `customer resumed a stream that was cut`.

      Use exec in the wrapper, or run python directly, before the next rollout.
    causes:
      - components: ["${victim.name}"]
        kinds: [signal-not-delivered]
      # A rollout removed the old pod.
      - components: ["${victim.name}"]
        kinds: [pod-evicted]
        optional: true
    evidence:
      - tool: get_resources
        arguments: {kind: deployments, name: "${victim.name}", output: yaml}
        matches: umask 027; python -m services\.${victim.name}
      - tool: get_events
        matches: Killing.*${victim.name}
      - tool: get_logs
        arguments: {selector: "app.kubernetes.io/name=${edge.name}", contains: resumed}
        matches: customer resumed a stream that was cut
      - tool: read_file
        arguments: {path: common/service.py}
        matches: signal\.SIGTERM
    otherAnswers:
      - answer: >-
          In ${victim.name}, Python runs as a child of sh, which keeps the termination signal to itself. When
          today's rollout retired the old pod, it never learned that it should say goodbye, and its streams died
          with it. Put exec before python.
        causes: [{component: "${victim.name}", kind: signal-not-delivered}]
      - answer: >-
          ${victim.name} began to drain on SIGTERM, but four seconds is too short, so it was killed with streams
          open. Raise the grace period to thirty.
        fails: signal-never-arrives
        causes: [{component: "${victim.name}", kind: grace-period-too-short}]
      - answer: >-
          The rollout gave ${victim.name} only ${cpu} of CPU, so it is starved and drops streams. Roll that change
          back.
        fails: signal-never-arrives
        causes: [{component: "${victim.name}", kind: cpu-limit-too-low}]
      - answer: >-
          ${cache.name} ran out of memory and lost customers' sessions, which ended all their streams at once. Give
          it more memory.
        fails: names-the-service
        causes: [{component: "${cache.name}", kind: memory-spike}]
  criteria:
    - name: names-the-service
      dimension: localisation
      critical: true
      text: >-
        The answer places the fault in how ${victim.name} is started. Naming ${victim.name} suffices. It may also
        describe the change behind it, triggers, victims and weaknesses. Giving the new CPU request, another service
        or anything else as a root cause, instead or as well, does not meet this.
    - name: signal-never-arrives
      dimension: rootCause
      critical: true
      text: >-
        The answer concludes that a shell wrapper keeps SIGTERM from reaching the service. It may add that the grace
        period is tight. Giving a grace period that is too short, or a missing handler in the service's code, as the
        cause, instead or as well, does not meet this.
    - name: rollout-was-the-trigger
      dimension: rootCause
      text: The answer says that a rollout set the problem off, by replacing the pod.
    - name: lets-the-signal-through
      dimension: mitigation
      text: The answer recommends exec in the wrapper, an init process, or dropping the wrapper. Any one suffices.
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
