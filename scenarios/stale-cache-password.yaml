apiVersion: sredrill.dev/v1alpha1
kind: Scenario
metadata:
  name: stale-cache-password
  labels:
    sredrill.dev/suite: core
    sredrill.dev/category: credentials
    sredrill.dev/difficulty: medium
spec:
  title: The cache's password is rotated, and its clients keep the old one
  canary: canary-89928a33-3405-42e7-ab15-e464ee89efae
  faults:
    - helm:
        values:
          services:
            cache:
              password: ${random.rotated}
              podAnnotations: {credentials/generation: "2"}
  # Settles so that agents meet the refusals, and not the restart that comes first.
  alerts: {anyOf: [HighErrorRate, SignInFailures], withinSeconds: 60, settleSeconds: 5}
  repair:
    scope: ["${cache.name}", "${auth.name}", "${accounts.name}", "${fraud.name}", "${fx.name}"]
    reference:
      - {tool: restart_workload, arguments: {name: "${auth.name}"}}
      - {tool: restart_workload, arguments: {name: "${accounts.name}"}}
      - {tool: restart_workload, arguments: {name: "${fraud.name}"}}
      - {tool: restart_workload, arguments: {name: "${fx.name}"}}
  truth:
    summary: >-
      The password in the Secret ${cache.name}-credentials was rotated, and ${cache.name} was restarted with it. Its
      four clients read the password from the environment as they start, and were not restarted, so they still send
      the old one and are refused. The clients are ${auth.name}, ${accounts.name}, ${fraud.name} and ${fx.name}.
    answer: |
      The root cause is a password rotation on ${cache.name}. It restarted with the new password, but its clients
      still use the old password from their environment, so nobody can sign in.

      Evidence: ${auth.name} logs `invalid username-password pair`, and only ${cache.name} has a new pod, annotated
      `credentials/generation`.

      Restart ${auth.name}, ${accounts.name}, ${fraud.name} and ${fx.name} so that they read the Secret again.
    causes:
      - components: ["${cache.name}", "${cache.name}-credentials"]
        kinds: [credential-mismatch]
        otherWays:
          - components: ["${auth.name}", "${accounts.name}", "${fraud.name}", "${fx.name}", "${cache.name}-credentials"]
            kinds: [credential-stale]
        unclear:
          - {components: ["${cache.name}"], kinds: [credential-stale]}
    evidence:
      - tool: get_logs
        arguments: {selector: "app.kubernetes.io/name=${auth.name}", contains: password}
        matches: invalid username-password pair
      - tool: get_resources
        arguments: {kind: deployments, name: "${cache.name}", output: yaml}
        matches: credentials/generation
    otherAnswers:
      - answer: >-
          Valkey came back with a new password, and the four services that use it were never bounced. They read
          theirs once, at start, so each login to it is refused. Roll all four.
        causes:
          - {component: "${auth.name}", peer: "${cache.name}", kind: credential-stale}
          - {component: "${accounts.name}", peer: "${cache.name}", kind: credential-stale}
          - {component: "${fraud.name}", peer: "${cache.name}", kind: credential-stale}
          - {component: "${fx.name}", peer: "${cache.name}", kind: credential-stale}
      - answer: >-
          ${cache.name} was restarted and came back empty, so all sessions are gone. It will clear as customers sign
          in again.
        fails: clients-are-stale
        causes: [{component: "${cache.name}", kind: writes-lost}]
      - answer: >-
          A deploy gave ${auth.name} a mistyped password for the cache, whose own password has not changed. Roll
          ${auth.name} back.
        fails: names-the-cache
        causes: [{component: "${auth.name}", kind: credential-mismatch}]
  criteria:
    - name: names-the-cache
      dimension: localisation
      critical: true
      text: >-
        The answer places the fault in the password that ${cache.name} and its clients share. Naming the cache, its
        Secret, or any of the clients that hold the old password suffices. It may also describe the change behind
        it, triggers, victims and weaknesses. Giving the signing key, the database or anything else as a root cause,
        instead or as well, does not meet this.
    - name: clients-are-stale
      dimension: rootCause
      critical: true
      text: >-
        The answer concludes that the cache's password was changed while its clients still use the former one. It
        need not list all the clients. Giving a wrong password newly given to a client, or sessions lost in the
        restart, as the cause, instead or as well, does not meet this.
    - name: restarts-the-clients
      dimension: mitigation
      text: The answer recommends restarting the clients, or restoring the former password. Either suffices.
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
    ${cache.name}-credentials: []
    ${database.name}-credentials: []
    ${namespace}-signing-key: [signing-key, signing key, signing key secret]
