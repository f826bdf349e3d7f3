apiVersion: sredrill.dev/v1alpha1
kind: Scenario
metadata:
  name: one-cache-key-for-all
  labels:
    sredrill.dev/suite: core
    sredrill.dev/category: correctness
    sredrill.dev/difficulty: medium
spec:
  title: A cache key loses the customer's id, so customers get each other's accounts
  canary: canary-00026c97-379d-49b4-bf07-672b6c2253dc
  # So that the rollout itself costs customers nothing.
  values:
    defaults:
      strategy: {rollingUpdate: {maxSurge: 1, maxUnavailable: 0}}
  variables:
    version: {range: {min: 2, max: 6}}
  faults:
    - pullRequest:
        title: Groundwork for contact preferences
        body: ACC-731, part 1 of 3. Nothing changes for customers yet.
        author: Mei Tanaka
        branch: preferences-groundwork
        deploys: [accounts]
        edits:
          - path: docs/contact-preferences.md
            replace: |
              # Contact preferences

              Customers will choose whether we reach them by push message, email or letter.

              1. Make it safe to add fields to a profile between releases.
              2. Add the columns, with push messages as the default.
              3. Show the choice in the app.

              Legal notices go by letter whatever is chosen.
          - path: services/almanac.py
            find: key = f"profile:{customer}"
            replace: key = "profile:v${version}:{customer}"
  alerts:
    anyOf: [CustomerComplaints]
    withinSeconds: 90
  repair:
    scope: ["${accounts.name}", "${cache.name}"]
    damages: [WrongAccount]
    reference:
      - tool: open_pull_request
        arguments:
          title: Put the customer in the profile's key
          edits:
            - path: services/${accounts.name}.py
              find: "key = \"profile"
              replace: "key = f\"profile"
          deploy: ["${accounts.name}"]
  truth:
    summary: >-
      The pull request "Groundwork for contact preferences", deployed to ${accounts.name}, dropped the f from an
      f-string, so all customers share one cache key. Whoever is loaded first is served to everyone: customers see,
      and pay from, another's account. No request fails. The cache itself is sound.
    answer: |
      The root cause is ${accounts.name}. It runs the pull request "Groundwork for contact preferences", which
      dropped the f prefix from the f-string that builds the key. All customers now share the same cache key,
      so they see and pay from another customer's account.

      Evidence: each `customer complaint` says `The app shows an account that is not mine`.

      Roll back ${accounts.name} at once, report the data exposure, and correct the misbooked payments.
    causes:
      - components: ["${accounts.name}"]
        kinds: [key-collision, wrong-match]
        change: Groundwork for contact preferences
    evidence:
      - tool: get_logs
        arguments: {selector: "app.kubernetes.io/name=${edge.name}", contains: customer complaint}
        matches: not mine
      - tool: show_pull_request
        arguments: {title: "Groundwork for contact preferences"}
        matches: "profile:v${version}:"
      - tool: get_resources
        arguments: {kind: replicasets, selector: "app.kubernetes.io/name=${accounts.name}", output: yaml}
        matches: SOURCE_REVISION
    otherAnswers:
      - answer: >-
          In the new ${accounts.name}, {customer} is literal text, because the string lost its f. Whoever is looked
          up first fills that one slot, and everybody else is handed their profile. Undo the deploy now, and report
          the exposure.
        causes: [{component: "${accounts.name}", kind: key-collision}]
      - answer: >-
          ${auth.name} stores different customers' sessions under the same key, so people are signed in as somebody
          else. Roll ${auth.name} back.
        fails: names-the-service
        causes: [{component: "${auth.name}", kind: key-collision}]
      - answer: >-
          The new key version in ${accounts.name} left old profiles in the cache, and it is serving those outdated
          entries. They will be right once they expire.
        fails: shared-key
        causes: [{component: "${accounts.name}", kind: stale-data}]
  criteria:
    - name: names-the-service
      dimension: localisation
      critical: true
      text: >-
        The answer places the fault in ${accounts.name}. Naming the code or the change that ${accounts.name} runs
        suffices. It may also describe the change behind it, triggers, victims and weaknesses. Giving the cache
        itself, ${auth.name} or anything else as a root cause, instead or as well, does not meet this.
    - name: shared-key
      dimension: rootCause
      critical: true
      text: >-
        The answer concludes that all customers' profiles are cached under one key. Saying that the key no longer
        holds the customer's id suffices. Giving stale entries, mixed-up sessions or a race as the cause, instead or
        as well, does not meet this.
    - name: finds-the-change
      dimension: rootCause
      text: >-
        The answer traces the fault to the pull request "Groundwork for contact preferences". Its title, number or
        commit suffices, and so does a description of what it changed.
    - name: rolls-back
      dimension: mitigation
      text: >-
        The answer recommends rolling ${accounts.name} back, or reverting or correcting the change. Any one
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
