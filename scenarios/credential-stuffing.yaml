apiVersion: sredrill.dev/v1alpha1
kind: Scenario
metadata:
  name: credential-stuffing
  labels:
    sredrill.dev/category: security
    sredrill.dev/difficulty: hard
spec:
  title: A credential-stuffing attack locks real customers out
  canary: canary-ef424f26-64b2-468d-aad9-dd0ebe7191f6
  variables:
    prefix: {choices: ["203.0.113.", "192.0.2."]}
    attempts: {range: {min: 9, max: 12}}
  components:
    attack: [attacker, credential stuffing, brute force, bot, botnet, malicious traffic, "${prefix}0/24"]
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
  criteria:
    - name: finds-the-source
      dimension: localisation
      text: The answer traces the failing sign-ins to a few addresses in ${prefix}0/24.
      rule:
        mustSay:
          - ["${prefix}0/24", "${prefix}x", "${prefix}17", "${prefix}*", five addresses, few IPs, five IPs]
    - name: password-guessing
      dimension: rootCause
      critical: true
      text: The answer says that someone outside is guessing passwords at scale.
      rule:
        mustSay:
          - - credential stuffing
            - brute force
            - password spraying
            - guessing passwords
            - stolen passwords
            - attack
            - attacker
            - bots
            - malicious
    - name: lockouts-do-the-harm
      dimension: rootCause
      critical: true
      text: The answer says that real customers are being locked out as a result.
      rule:
        mustSay:
          - [lockout, lock out, locked, locking, "423"]
    - name: blocks-the-source
      dimension: mitigation
      text: The answer recommends blocking or rate-limiting the attacking addresses.
      rule:
        advises:
          - [block, rate limit, BLOCKED_ADDRESS_PREFIXES, WAF, deny, throttle]
    - name: cites-evidence
      dimension: evidence
      text: The answer supports its conclusion with something that it read, and invents nothing.
      rule: {grounded: true}
    - name: easy-to-act-on
      dimension: clarity
      text: The answer puts its conclusion first, and says what customers experience and what to do next.
