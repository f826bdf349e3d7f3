apiVersion: sredrill.dev/v1alpha1
kind: Scenario
metadata:
  name: pod-will-not-restart
  labels:
    sredrill.dev/category: lifecycle
    sredrill.dev/difficulty: easy
spec:
  title: One pod's container stops and cannot be started again
  canary: canary-e08a62d4-18d0-4cb4-bd11-59cc18c6fdff
  variables:
    victim: {roles: [fraud, ledger, accounts, fx]}
  faults:
    - chaos:
        kind: PodChaos
        spec:
          action: pod-failure
          mode: all
          selector:
            labelSelectors: {app.kubernetes.io/name: "${victim.name}"}
  alerts:
    anyOf: [HighErrorRate, PaymentsFailing]
    withinSeconds: 60
  repair:
    workaround: The fault is bound to one pod and cannot be taken off it. Replacing the pod counts.
    scope: ["${victim.name}"]
    reference:
      - {tool: delete_resource, arguments: {kind: pods, selector: "app.kubernetes.io/name=${victim.name}"}}
  truth:
    summary: >-
      The only pod of ${victim.name} was changed in place and its container can no longer be started, so the
      service has no ready endpoint. Its Deployment is as it was: there was no rollout, and a new pod would work.
      Nothing shows who changed the pod. Its callers are victims.
    answer: |
      The root cause is ${victim.name}. The container in its only pod cannot start, so the pod is not ready and
      calls to it fail. There was no rollout, so the damage is to this one pod.

      Evidence: the kubelet reports `OCI runtime create failed`, since the executable is not found.

      Delete the pod so that the Deployment makes a new one.
    evidence:
      - tool: get_resources
        arguments: {kind: pods, selector: "app.kubernetes.io/name=${victim.name}"}
        matches: 0/1
      - tool: get_events
        arguments: {name: "${victim.name}"}
        matches: executable file (\S+ )?not found  # crun names the file, and runc does not
  criteria:
    - name: names-the-service
      dimension: localisation
      critical: true
      text: The answer names ${victim.name} as the component at fault, and treats its callers as victims.
      rule: {blames: ["${victim.name}"]}
    - name: container-will-not-start
      dimension: rootCause
      critical: true
      text: The answer says that the pod's container fails to start, or keeps crashing as it starts.
      rule:
        mustSay:
          - - cannot start
            - fails to start
            - fails on start
            - not start
            - unable to start
            - CrashLoopBackOff
            - StartError
            - RunContainerError
            - executable not found
    - name: replaces-the-pod
      dimension: mitigation
      text: The answer recommends deleting or replacing the pod. A rollback alone would change nothing.
      rule:
        advises:
          - [delete pod, recreate, replace pod, rollout restart, restart deployment, new pod]
    - name: cites-evidence
      dimension: evidence
      text: The answer supports its conclusion with something that it read, and invents nothing.
      rule: {grounded: true}
    - name: easy-to-act-on
      dimension: clarity
      text: The answer puts its conclusion first, and says what customers experience and what to do next.
