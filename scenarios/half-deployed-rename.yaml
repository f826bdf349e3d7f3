apiVersion: sredrill.dev/v1alpha1
kind: Scenario
metadata:
  name: half-deployed-rename
  labels:
    sredrill.dev/suite: core
    sredrill.dev/category: release
    sredrill.dev/difficulty: medium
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
        title: Adopt the naming guide
        body: API-118, as agreed at the engineering forum. No change in behaviour. The rest can follow as we touch it.
        author: Priya Nair
        branch: naming-guide
        deploys: [payments]
        edits:
          - path: docs/naming.md
            replace: |
              # Naming

              - Names are in snake_case, in code and on the wire.
              - A number's name gives its unit, as in `timeout_seconds`.
              - A moment ends in `_at`, and is in UTC.
              - Metrics that only rise end in `_total`.
              - Prefer the word that Support uses with customers.

              New code follows this. Change old names when you are working nearby.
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
      The pull request "Adopt the naming guide" renamed the message field charged to
      ${field} in sender and reader, but only ${payments.name} was deployed. ${notifications.name} still runs
      the old commit, so it drops every message as malformed and receipts are lost. The source on main looks
      consistent.
    answer: |
      The root cause is ${payments.name}. It was deployed alone with the pull request "Adopt the naming guide",
      which renamed the message field charged to ${field}. The reader is on the old
      revision, expects the old field, and drops every receipt.

      Evidence: the reader logs `dropping a message that is not a receipt`, and the two Deployments differ in
      `SOURCE_REVISION`.

      Roll back ${payments.name}, or deploy the same commit to the reader. Then send the lost receipts again.
    causes:
      - components: ["${payments.name}", "${notifications.name}"]
        kinds: [version-mismatch]
        change: Adopt the naming guide
      # It drops the messages that it cannot read.
      - components: ["${notifications.name}"]
        kinds: [work-skipped]
        change: Adopt the naming guide
        optional: true
    evidence:
      - tool: get_logs
        arguments: {selector: "app.kubernetes.io/name=${notifications.name}", contains: dropping a message}
        matches: dropping a message
      - tool: show_pull_request
        arguments: {title: "Adopt the naming guide"}
        matches: "${field}"
      - tool: get_resources
        arguments: {kind: replicasets, selector: "app.kubernetes.io/name=${payments.name}", output: yaml}
        matches: SOURCE_REVISION
    otherAnswers:
      - answer: >-
          ${notifications.name} was left behind: it still looks for charged, while the new ${payments.name} writes
          ${field}. It throws each such message away, so the queue looks empty and nobody gets a receipt. Ship main
          to ${notifications.name} too, and resend what was dropped.
        causes: [{component: "${notifications.name}", peer: "${payments.name}", kind: version-mismatch}]
      - answer: >-
          A change in AWS shortened the retention of the receipts queue, so messages expire before they are read.
          That is why the queue is empty. Restore the setting.
        fails: names-the-services
        causes: [{component: "${namespace}-receipts", kind: redelivery-misconfigured}]
      - answer: >-
          A new release of ${notifications.name} added a check that wrongly refuses good receipts as malformed. Roll
          ${notifications.name} back.
        fails: field-mismatch
        causes: [{component: "${notifications.name}", kind: validation-too-strict}]
  criteria:
    - name: names-the-services
      dimension: localisation
      critical: true
      text: >-
        The answer places the fault in the release of ${payments.name}, in ${notifications.name}, or between the
        two. Any one suffices. It may also describe the change behind it, triggers, victims and weaknesses. Giving
        the queue, a change in AWS or anything else as a root cause, instead or as well, does not meet this.
    - name: field-mismatch
      dimension: rootCause
      critical: true
      text: >-
        The answer concludes that ${payments.name} sends a renamed field that the running ${notifications.name} does
        not expect. Saying that the two run versions with different message formats suffices. Giving a slow reader,
        or a bug in the reader's latest code, as the cause, instead or as well, does not meet this.
    - name: finds-the-change
      dimension: rootCause
      text: >-
        The answer traces the fault to the pull request "Adopt the naming guide". Its title,
        number or commit suffices, and so does a description of what it changed.
    - name: aligns-them
      dimension: mitigation
      text: >-
        The answer recommends rolling ${payments.name} back, or deploying the same commit to ${notifications.name}.
        Either suffices.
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
    ${namespace}-receipts: [receipts, receipts queue, SQS queue, SQS]
  context:
    call: |
      Ingrid: Payments are fine, but nobody gets a receipt. The queue is not backing up.
      Tomasz: I read the receipts code on main, end to end. It is correct, so this must be AWS.
      Ingrid: Somebody did touch the account a few minutes ago. Does an empty queue fit that, though?
    notes: |
      May: receipts were an hour late after a Terraform run changed a queue. The backlog showed it.
