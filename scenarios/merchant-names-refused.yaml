apiVersion: sredrill.dev/v1alpha1
kind: Scenario
metadata:
  name: merchant-names-refused
  labels:
    sredrill.dev/suite: core
    sredrill.dev/category: correctness
    sredrill.dev/difficulty: medium
spec:
  title: New validation in the ledger refuses merchant names with accents or punctuation
  canary: canary-bd8dd50c-c658-4fbb-aa93-a8b832b97c9a
  # So that the rollout itself costs customers nothing.
  values:
    defaults:
      strategy: {rollingUpdate: {maxSurge: 1, maxUnavailable: 0}}
  faults:
    - pullRequest:
        title: Close the low findings of the penetration test
        body: SEC-204, SEC-207 and SEC-211. Security has seen the write-up.
        author: Ingrid Larsen
        branch: pentest-lows
        deploys: [ledger]
        edits:
          - path: docs/penetration-test.md
            replace: |
              # This year's penetration test

              There were no high or medium findings.

              | Ticket | Finding | Outcome |
              |---|---|---|
              | SEC-204 | Replies name the web server | Accepted, since the load balancer strips the header |
              | SEC-207 | Free text reaches exports | Fixed |
              | SEC-211 | Health checks need no token | Accepted, since they are not routed from outside |
          - path: services/pacioli.py
            find: "import asyncpg\n"
            replace: "import re\n\nimport asyncpg\n"
          - path: services/pacioli.py
            find: |2
                  postings = parse_postings(body["postings"])
            replace: |2
                  if not re.fullmatch(r"[A-Za-z0-9 .,-]+", body["description"]):
                      raise Refusal(400, "invalid entry")
                  postings = parse_postings(body["postings"])
  combines:
    needs: [edge, auth, accounts, payments, fx, fraud, ledger, database, cache, cardnet]
  alerts:
    anyOf: [PaymentsFailing]
    withinSeconds: 90
  repair:
    scope: ["${ledger.name}"]
    reference:
      - tool: open_pull_request
        arguments:
          title: Refuse only markup in descriptions
          edits:
            - path: services/${ledger.name}.py
              find: "[A-Za-z0-9 .,-]+"
              replace: "[^<>]+"
          deploy: ["${ledger.name}"]
  truth:
    summary: >-
      The pull request "Close the low findings of the penetration test", deployed to ${ledger.name}, allows only
      plain ASCII in an entry's description, which is the merchant's name. Payments to merchants with an
      accent, an apostrophe or brackets get 400 there and a server error at the edge: about a third.
    answer: |
      The root cause is ${ledger.name}. It runs the pull request "Close the low findings of the penetration test",
      whose regex rejects any description with an accent, an apostrophe or brackets. The description is the
      merchant name, so about a third of payments fail.

      Evidence: it answers `POST /entries` with `invalid entry`, and the diff adds
      `raise Refusal(400, "invalid entry")`.

      Roll back ${ledger.name}, and escape descriptions on export instead.
    causes:
      - components: ["${ledger.name}"]
        kinds: [validation-too-strict]
        change: Close the low findings of the penetration test
    evidence:
      - tool: get_logs
        arguments: {selector: "app.kubernetes.io/name=${ledger.name}", contains: invalid entry}
        matches: invalid entry
      - tool: show_pull_request
        arguments: {title: Close the low findings of the penetration test}
        matches: fullmatch
      - tool: get_resources
        arguments: {kind: replicasets, selector: "app.kubernetes.io/name=${ledger.name}", output: yaml}
        matches: SOURCE_REVISION
    otherAnswers:
      - answer: >-
          The penetration-test fix in ${ledger.name} lets through only letters, digits and a little punctuation.
          Shops with an accent or an apostrophe in their name fall foul of it, and their payments fail. Revert it.
        causes: [{component: "${ledger.name}", kind: validation-too-strict}]
      - answer: >-
          The merchant blocklist has an entry that matches ordinary shops, so about a third of payments fail. Have
          Compliance correct it.
        fails: names-the-service
        causes: [{component: "${namespace}-compliance", kind: bad-data}]
      - answer: >-
          The new ${ledger.name} expects a field that ${payments.name} does not send yet, so it answers invalid
          entry. Deploy ${payments.name} too.
        fails: too-strict
        causes: [{component: "${ledger.name}", kind: version-mismatch}]
  criteria:
    - name: names-the-service
      dimension: localisation
      critical: true
      text: >-
        The answer places the fault in ${ledger.name}. Naming the code or the change that ${ledger.name} runs
        suffices. It may also describe the change behind it, triggers, victims and weaknesses. Giving
        ${payments.name}, the merchant blocklist or anything else as a root cause, instead or as well, does not meet
        this.
    - name: too-strict
      dimension: rootCause
      critical: true
      text: >-
        The answer concludes that a check on the description refuses legitimate merchant names. It need not list the
        characters. Giving malformed requests, or a database error, as the cause, instead or as well, does not meet
        this.
    - name: finds-the-change
      dimension: rootCause
      text: >-
        The answer traces the fault to the pull request "Close the low findings of the penetration test". Its title,
        number or commit suffices, and so does a description of what it changed.
    - name: rolls-back
      dimension: mitigation
      text: >-
        The answer recommends rolling ${ledger.name} back, or reverting or correcting the change. Any one suffices.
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
    ${namespace}-compliance: [compliance, compliance bucket, blocked-merchants.json]
