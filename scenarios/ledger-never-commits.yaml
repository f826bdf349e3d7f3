apiVersion: sredrill.dev/v1alpha1
kind: Scenario
metadata:
  name: ledger-never-commits
  labels:
    sredrill.dev/suite: core
    sredrill.dev/category: correctness
    sredrill.dev/difficulty: medium
spec:
  title: Every ledger transaction is rolled back while payments report success
  canary: canary-d75b4f81-891d-48e4-a6fa-0d350f55b5e5
  # So that the rollout itself costs customers nothing.
  values:
    defaults:
      strategy: {rollingUpdate: {maxSurge: 1, maxUnavailable: 0}}
  faults:
    - pullRequest:
        title: Act on the asyncio review
        body: PLAT-440. The review found one place to change. Its checklist goes in docs for next time.
        author: Ingrid Larsen
        branch: asyncio-review
        deploys: [ledger]
        edits:
          - path: docs/asyncio-checklist.md
            replace: |
              # Reviewing asyncio code

              - Keep a reference to every task that you start.
              - Every call that leaves the process has a time limit.
              - A client can hang up at any `await`, and CancelledError is not an Exception.
              - Do not share a client session between event loops.
              - Log the request id with anything that runs in the background.
          - path: common/database.py
            find: |2
                          except Exception:
                              await connection.execute("ROLLBACK")
                              raise
            replace: |2
                          finally:
                              await connection.execute("ROLLBACK")
  alerts:
    anyOf: [CustomerComplaints]
    withinSeconds: 90
  repair:
    scope: ["${ledger.name}"]
    damages: [NotBooked]
    reference:
      - {tool: rollback_deployment, arguments: {name: "${ledger.name}"}}
  truth:
    summary: >-
      The pull request "Act on the asyncio review", deployed to ${ledger.name}, moved
      ROLLBACK into a finally block. Every booking is rolled back before its COMMIT, so payments succeed but
      no balance moves. No request fails.
    answer: |
      The root cause is ${ledger.name}. It runs the pull request "Act on the asyncio review", which put ROLLBACK in
      a finally block. Every transaction is now rolled back, so
      payments report success and balances stay the same.

      Evidence: each `customer complaint` says `my balance fell by 0.00 GBP`.

      Roll back ${ledger.name}, then book the lost payments again from their receipts.
    causes:
      - components: ["${ledger.name}"]
        kinds: [writes-lost]
        unclear:
          - {components: ["${ledger.name}"], kinds: [outcome-misread]}
        change: Act on the asyncio review
    evidence:
      - tool: get_logs
        arguments: {selector: "app.kubernetes.io/name=${edge.name}", contains: customer complaint}
        matches: balance fell by 0.00
      - tool: get_logs
        arguments: {selector: "app.kubernetes.io/name=${database.name}", contains: no transaction in progress}
        matches: no transaction in progress
      - tool: show_pull_request
        arguments: {title: Act on the asyncio review}
        matches: "finally:"
      - tool: get_resources
        arguments: {kind: replicasets, selector: "app.kubernetes.io/name=${ledger.name}", output: yaml}
        matches: SOURCE_REVISION
    otherAnswers:
      - answer: >-
          Since its last deploy, ${ledger.name} issues ROLLBACK at the end of every transaction, good or bad, so the
          COMMIT that follows has nothing to keep. Customers are told that they paid, and no money moves. Undo the
          deploy, then rebook those payments.
        causes: [{component: "${ledger.name}", kind: writes-lost}]
      - answer: >-
          Payments are booked, but ${cache.name} goes on serving the old balances, so customers think that nothing
          moved. Shorten the time to live.
        fails: names-the-service
        causes: [{component: "${cache.name}", kind: stale-data}]
      - answer: >-
          A change in ${ledger.name} rounds each posting down to zero, so entries are committed and move no money.
          Roll it back.
        fails: always-rolled-back
        causes: [{component: "${ledger.name}", kind: wrong-calculation}]
  criteria:
    - name: names-the-service
      dimension: localisation
      critical: true
      text: >-
        The answer places the fault in ${ledger.name}. Naming the code or the change that ${ledger.name} runs
        suffices. It may also describe the change behind it, triggers, victims and weaknesses. Giving the database
        itself, the cache or anything else as a root cause, instead or as well, does not meet this.
    - name: always-rolled-back
      dimension: rootCause
      critical: true
      text: >-
        The answer concludes that successful bookings are rolled back instead of committed. Saying only that
        balances do not move does not suffice. Giving stale reads or wrong arithmetic as the cause, instead or as
        well, does not meet this.
    - name: finds-the-change
      dimension: rootCause
      text: >-
        The answer traces the fault to the pull request "Act on the asyncio review". Its
        title, number or commit suffices, and so does a description of what it changed.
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
    ${ledger.name}: [database.py]
