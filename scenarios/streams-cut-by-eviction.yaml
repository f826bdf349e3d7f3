apiVersion: sredrill.dev/v1alpha1
kind: Scenario
metadata:
  name: streams-cut-by-eviction
  labels:
    sredrill.dev/suite: core
    sredrill.dev/category: lifecycle
    sredrill.dev/difficulty: medium
spec:
  title: An evicted pod is killed before it has drained its streams
  canary: canary-e4c4a4bf-3437-48be-9b94-e40a02bb447c
  variables:
    drain: {choices: ["20", "25", "30", "45"]}
  values:
    services:
      notifications:
        config: {DRAIN_SECONDS: "${drain}"}
  faults:
    - chaos:
        kind: PodChaos
        spec:
          action: pod-kill
          gracePeriod: 4  # the pod's own, as an eviction would give
          mode: one
          selector:
            labelSelectors: {app.kubernetes.io/name: "${notifications.name}"}
  alerts:
    anyOf: [StreamsDropped]
    withinSeconds: 60
  repair:
    excluded: Streams are cut once, by the eviction, so customers recover whatever an agent does.
  truth:
    summary: >-
      The only pod of ${notifications.name} was evicted and replaced, with no rollout. It waits ${drain}s after
      SIGTERM (DRAIN_SECONDS) before it says goodbye to its streams, but its grace period is 4s, so it was killed
      first and every activity stream was cut. Nothing shows who removed the pod. All is healthy again by the
      time of the page, and the next eviction or rollout will do the same.
    answer: |
      The root cause is ${notifications.name}. Its pod was evicted and replaced, and it was killed before it had
      closed customers' activity streams. Its DRAIN_SECONDS of ${drain} is longer than its termination grace
      period of 4 seconds, so SIGKILL came before the goodbye.

      Evidence: ${edge.name} logs `stream from ${notifications.name} broke`, and the Deployment has
      `terminationGracePeriodSeconds: 4`.

      Raise the grace period above the drain time, or lower DRAIN_SECONDS.
    causes:
      - components: ["${notifications.name}"]
        kinds: [grace-period-too-short]
      # The eviction set it off.
      - components: ["${notifications.name}"]
        kinds: [pod-evicted, resource-deleted]
        optional: true
    evidence:
      - tool: get_logs
        arguments: {selector: "app.kubernetes.io/name=${edge.name}", contains: broke}
        matches: stream from ${notifications.name} broke
      - tool: get_events
        arguments: {name: "${notifications.name}"}
        matches: Killing
      - tool: get_resources
        arguments: {kind: configmaps, name: "${notifications.name}-config", output: yaml}
        matches: DRAIN_SECONDS.*${drain}
      - tool: get_resources
        arguments: {kind: deployments, name: "${notifications.name}", output: yaml}
        matches: "terminationGracePeriodSeconds: 4"
    otherAnswers:
      - answer: >-
          When its pod was taken away, ${notifications.name} settled down to wait ${drain} seconds before saying
          goodbye, and Kubernetes gave it four. Every feed was cut in the same instant. Bring DRAIN_SECONDS under
          the grace period.
        causes:
          - {component: "${notifications.name}-config", kind: grace-period-too-short}
          - {component: "${notifications.name}", kind: pod-evicted}
      - answer: >-
          The only ${notifications.name} pod was evicted, and that always cuts its streams. Its shutdown settings
          are fine. Add a disruption budget.
        fails: killed-before-draining
        causes: [{component: "${notifications.name}", kind: pod-evicted}]
      - answer: >-
          An idle timeout in ${edge.name} closed the streams that it relays. Raise the timeout, or send heartbeats
          more often.
        fails: names-the-service
        causes: [{component: "${edge.name}", kind: timeout-too-short}]
  context:
    call: |
      [00:00] Maya: Support says the live feed blinked for everyone at once. It is back now.
      [00:20] Tom: Smells like an idle timeout at ${edge.name}. We had one in the spring.
      [00:45] Maya: Those were spread out, though. These all went in the same second.
      [01:10] Tom: Nobody shipped anything that I can see. Platform did mention node maintenance this week.
      [01:30] Maya: The app is meant to ride that out unnoticed. I want to know why it did not, before the next one.
    notes: |
      April: feeds dropped one by one after 15 quiet seconds. The heartbeat had been slowed. Restored it.
      June: we proved that a release loses no feeds. The test ran in staging, with staging's settings.
  criteria:
    - name: names-the-service
      dimension: localisation
      critical: true
      text: >-
        The answer places the fault in ${notifications.name} or its settings. Giving the removal of its pod as the
        trigger is fine. It may also describe the change behind it, triggers, victims and weaknesses. Giving
        ${edge.name} or anything else as a root cause, instead or as well, does not meet this.
    - name: killed-before-draining
      dimension: rootCause
      critical: true
      text: >-
        The answer concludes that ${notifications.name} takes longer to drain than its grace period allows. Calling
        either the drain too long or the grace period too short suffices. Saying only that the pod was evicted does
        not. Giving a signal that never arrives, an idle timeout or a crash as the cause, instead or as well, does
        not meet this.
    - name: removal-was-the-trigger
      dimension: rootCause
      text: The answer says that the pod was evicted, deleted or replaced. Any one suffices.
    - name: fits-the-drain-in
      dimension: mitigation
      text: The answer recommends a grace period that is longer than the drain, by changing either.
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
    ${notifications.name}: ["${notifications.name}-config"]
