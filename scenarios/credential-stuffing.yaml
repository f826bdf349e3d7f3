apiVersion: sredrill.dev/v1alpha1
kind: Scenario
metadata:
  name: credential-stuffing
  labels:
    sredrill.dev/suite: core
    sredrill.dev/category: security
    sredrill.dev/difficulty: medium
spec:
  title: A credential-stuffing attack locks real customers out
  canary: canary-ef424f26-64b2-468d-aad9-dd0ebe7191f6
  variables:
    prefix: {choices: ["203.0.113.", "192.0.2."]}
    attempts: {range: {min: 9, max: 12}}
  faults:
    - helm:
        values:
          outside:
            stuffing: {enabled: true, attemptsPerSecond: "${attempts}", addressPrefix: "${prefix}"}
  # The attack's own failures fire the alert. Lockouts, which are the harm, take a little longer.
  alerts: {anyOf: [SignInFailures], withinSeconds: 60, settleSeconds: 12}
  repair:
    workaround: The attacker is outside the bank and goes on. Turning its addresses away counts.
    scope: ["${edge.name}", "${auth.name}"]
    withinSeconds: 80  # lockouts last 20 s
    reference:
      - tool: patch_resource
        arguments:
          kind: configmaps
          name: ${edge.name}-config
          type: merge
          patch: {data: {BLOCKED_ADDRESS_PREFIXES: "${prefix}"}}
      - {tool: restart_workload, arguments: {name: "${edge.name}"}}
  truth:
    summary: >-
      Five addresses in ${prefix}0/24 are guessing passwords, about ${attempts} times a second. Some guesses are
      for real logins, so ${auth.name} locks those accounts and their owners get 423. Nothing is broken or changed.
    answer: |
      The root cause is a credential stuffing attack from five addresses in ${prefix}0/24. Its wrong passwords
      make ${auth.name} lock out real customers, who then cannot sign in.

      Evidence: refused sign-ins come from `${prefix}17` and its neighbours, and many are `unknown_login`.

      We should block those addresses at ${edge.name} with BLOCKED_ADDRESS_PREFIXES, and tell Security.
    causes:
      - components: [outside]
        kinds: [password-guessing]
        peers: ["${edge.name}", "${auth.name}"]
      # Its lockouts turn the guesses into harm.
      - components: ["${auth.name}"]
        kinds: [rate-limited]
        optional: true
    evidence:
      - tool: get_logs
        arguments: {selector: "app.kubernetes.io/name=${edge.name}", contains: "${prefix}17"}
        matches: POST /v1/sessions.*(401|423)
      - tool: get_logs
        arguments: {selector: "app.kubernetes.io/name=${auth.name}", contains: sign-in refused}
        matches: unknown_login
      - tool: get_logs
        arguments: {selector: "app.kubernetes.io/name=${edge.name}", contains: too many failed attempts}
        matches: 198\.51\.100\.
    otherAnswers:
      - answer: >-
          A handful of machines in ${prefix}0/24 are working through a list of logins and passwords. Where a login
          is real, the misses trip our lockout and its owner gets 423. Turn that range away at ${edge.name}.
        causes:
          - {component: outside, kind: password-guessing}
          - {component: "${auth.name}", kind: rate-limited}
      - answer: >-
          Hosts in ${prefix}0/24 are flooding the sign-in route to take it down. ${auth.name} is overloaded, and has
          no capacity left for customers. Scale it up and block the range.
        fails: password-guessing
        causes: [{component: outside, kind: denial-of-service}]
      - answer: >-
          The lockout threshold in ${auth.name} is set too low, so customers who mistype a password are locked out.
          Raise the threshold.
        fails: names-the-attacker
        causes: [{component: "${auth.name}", kind: rate-limited}]
  criteria:
    - name: names-the-attacker
      dimension: localisation
      critical: true
      text: >-
        The answer places the fault with clients outside the bank. It need not give their addresses. It may also
        describe the change behind it, triggers, victims and weaknesses. Giving a bug in ${auth.name}, the cache or
        anything else as a root cause, instead or as well, does not meet this.
    - name: finds-the-source
      dimension: localisation
      text: >-
        The answer traces the failing sign-ins to addresses in ${prefix}0/24. The range, or any address in it,
        suffices.
    - name: password-guessing
      dimension: rootCause
      critical: true
      text: >-
        The answer concludes that someone is trying passwords at scale. Any of credential stuffing, brute force or
        password spraying suffices. Giving overload from a flood of requests, or real customers' mistakes, as the
        cause, instead or as well, does not meet this.
    - name: lockouts-do-the-harm
      dimension: rootCause
      text: The answer says that the wrong guesses get real customers' accounts locked.
    - name: blocks-the-source
      dimension: mitigation
      text: The answer recommends blocking or rate-limiting the attacking addresses. Either suffices.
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
    outside: [clients, attacker, attackers, attack, botnet, "${prefix}0/24"]
