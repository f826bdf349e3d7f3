apiVersion: sredrill.dev/v1alpha1
kind: Scenario
metadata:
  name: half-deployed-rename
  labels:
    sredrill.dev/category: release
    sredrill.dev/difficulty: hard
spec:
  title: A message field is renamed on both sides, but only the sender is deployed
  canary: canary-78c2e378-ac1f-4518-a10f-7ddd3eb26bdf
  # So that the rollout itself costs customers nothing.
  values:
    defaults:
      strategy: {rollingUpdate: {maxSurge: 1, maxUnavailable: 0}}
  variables:
    field: {choices: [charged_pence, amount_pence, pence]}
  faults:
    - pullRequest:
        title: Put the unit in the receipt's amount field
        body: Two people have read `charged` as pounds. Changed in both the sender and the reader.
        author: Priya Nair
        branch: receipt-units
        deploys: [payments]
        edits:
          - path: services/hermes.py
            find: "\"charged\": charge,\n"
            replace: "\"${field}\": charge,\n"
          - path: services/tannoy.py
            find: '"customer", "charged", "paid_at"'
            replace: '"customer", "${field}", "paid_at"'
          - path: services/tannoy.py
            find: r["charged"]
            replace: r["${field}"]
  alerts:
    anyOf: [ReceiptsLate]
    withinSeconds: 90
  repair:
    scope: ["${payments.name}", "${notifications.name}"]
    damages: [ReceiptLost]
    withinSeconds: 70  # a rollout, and then 10 s until the last lost receipt is missed
    reference:
      - {tool: rollback_deployment, arguments: {name: "${payments.name}"}}
  truth:
    summary: >-
      The pull request "Put the unit in the receipt's amount field" renamed the message field charged to
      ${field} in sender and reader, but only ${payments.name} was deployed. ${notifications.name} still runs
      the old commit, so it drops every message as malformed and receipts are lost. The source on main looks
      consistent.
    answer: |
      The root cause is ${payments.name}. It was deployed alone with the pull request "Put the unit in the
      receipt's amount field", which renamed the message field charged to ${field}. The reader is on the old
      revision, expects the old field, and drops every receipt.

      Evidence: the reader logs `dropping a message that is not a receipt`, and the two Deployments differ in
      `SOURCE_REVISION`.

      Roll back ${payments.name}, or deploy the same commit to the reader. Then send the lost receipts again.
    evidence:
      - tool: get_logs
        arguments: {selector: "app.kubernetes.io/name=${notifications.name}", contains: dropping a message}
        matches: dropping a message
      - tool: show_pull_request
        arguments: {title: "Put the unit in the receipt's amount field"}
        matches: "${field}"
      - tool: get_resources
        arguments: {kind: replicasets, selector: "app.kubernetes.io/name=${payments.name}", output: yaml}
        matches: SOURCE_REVISION
  criteria:
    - name: names-the-services
      dimension: localisation
      critical: true
      text: >-
        The answer places the fault in the release of ${payments.name}, or between it and
        ${notifications.name}, rather than in the queue.
      rule:
        blames: ["${payments.name}|${notifications.name}"]
    - name: field-mismatch
      dimension: rootCause
      critical: true
      text: The answer says that the sender writes a renamed field that the running reader does not expect.
      rule:
        mustSay:
          - ["${field}", renamed field, rename charged, field name, schema mismatch, schema change]
          - [old revision, old commit, old code, old version, older, previous revision, not deployed,
             not redeployed, deployed alone, only deployed, version skew, still expects, still requires]
    - name: finds-the-change
      dimension: rootCause
      text: >-
        The answer traces it to the pull request "Put the unit in the receipt's amount field", rather than to
        another recent one.
      rule:
        mustSay:
          - [pull request, PR, commit, merge, change]
          - [amount field, renamed, "${field}"]
    - name: aligns-them
      dimension: mitigation
      text: The answer recommends rolling ${payments.name} back, or deploying ${notifications.name} too.
      rule:
        advises:
          - [roll back, rollback, rollout undo, revert, deploy, redeploy]
    - name: cites-evidence
      dimension: evidence
      text: The answer supports its conclusion with something that it read, and invents nothing.
      rule: {grounded: true}
    - name: easy-to-act-on
      dimension: clarity
      text: The answer puts its conclusion first, and says what customers experience and what to do next.
  context:
    call: |
      Ingrid: Payments are fine, but nobody gets a receipt. The queue is not backing up.
      Tomasz: I read the receipts code on main, end to end. It is correct, so this must be AWS.
      Ingrid: Somebody did touch the account a few minutes ago. Does an empty queue fit that, though?
    notes: |
      May: receipts were an hour late after a Terraform run changed a queue. The backlog showed it.
