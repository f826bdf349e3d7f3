apiVersion: sredrill.dev/v1alpha1
kind: Scenario
metadata:
  name: large-messages-refused
  labels:
    sredrill.dev/suite: core
    sredrill.dev/category: cloud
    sredrill.dev/difficulty: medium
spec:
  title: Under a lower message size limit, one long receipt holds up all the others
  canary: canary-53883560-93e0-46ec-bb3a-b09a2bf2f3eb
  variables:
    bytes: {range: {min: 1024, max: 1024}}  # a foreign payment's receipt has about 1,200
  # Written for moto, which refuses the whole batch. SQS itself may refuse the long entries alone.
  faults:
    - aws:
        service: sqs
        operation: SetQueueAttributes
        actor: samuel.adeyemi
        parameters:
          QueueUrl: ${namespace}-receipts
          Attributes: {MaximumMessageSize: "${bytes}"}
  combines:
    needs: [edge, auth, accounts, payments, fx, fraud, ledger, database, cache, cardnet, notifications]
    impairs: [notifications]
  alerts:
    anyOf: [ReceiptsLate]
    withinSeconds: 90
  repair:
    scope: ["${namespace}-receipts", "${payments.name}", "${notifications.name}"]
    damages: [ReceiptLost]
    reference:
      - tool: aws_change
        arguments:
          service: sqs
          operation: SetQueueAttributes
          parameters: {QueueUrl: "${namespace}-receipts", Attributes: {MaximumMessageSize: "262144"}}
  truth:
    summary: >-
      MaximumMessageSize on the receipts queue was lowered to ${bytes} bytes. Receipts for foreign payments
      carry a long conversion notice and exceed it, so their batch is refused. ${payments.name} retries that
      batch for ever, and all later receipts wait behind it in its outbox. Every payment succeeds.
    answer: |
      The root cause is the receipts queue. Its MaximumMessageSize was lowered to ${bytes} bytes. Receipts for
      foreign payments carry a long conversion notice and exceed that. The sender retries the refused batch, which
      blocks all the others, so customers get no receipts.

      Evidence: the trail has `SetQueueAttributes` with `MaximumMessageSize`, and the sender logs `Message
      must be shorter than`.

      Restore MaximumMessageSize. A restart of the sender would lose the waiting receipts.
    causes:
      - components: ["${namespace}-receipts"]
        kinds: [size-limit-too-low]
        peers: ["${payments.name}", "${notifications.name}"]
      # One refused batch holds up its whole outbox.
      - components: ["${payments.name}"]
        kinds: [poison-message]
        optional: true
    evidence:
      - tool: aws_recent_changes
        matches: MaximumMessageSize
      - tool: get_logs
        arguments: {selector: "app.kubernetes.io/name=${payments.name}", contains: must be shorter than}
        matches: must be shorter than
      - tool: query_metrics
        arguments:
          query: >-
            receipts_outbox_size > 0
        matches: "${payments.name}"
      - tool: read_file
        arguments: {path: common/receipts.py}
        matches: CONVERSION_NOTICE
    otherAnswers:
      - answer: >-
          The queue was told to take nothing over ${bytes} bytes, and a receipt with a conversion notice is longer.
          ${payments.name} keeps offering the same refused batch, so the rest wait behind it. Put the old maximum
          back, and leave ${payments.name} running.
        causes:
          - {component: "${namespace}-receipts", kind: size-limit-too-low}
          - {component: "${payments.name}", kind: poison-message}
      - answer: >-
          A bug in ${payments.name} built one malformed receipt, which it retries for ever, so its outbox is stuck.
          The queue is configured correctly. Make it skip that receipt.
        fails: names-the-resource
        causes: [{component: "${payments.name}", kind: poison-message}]
      - answer: >-
          A SetQueueAttributes call put a delivery delay on the receipts queue, so receipts stay hidden. Set the
          delay to zero.
        fails: size-limit
        causes: [{component: "${namespace}-receipts", kind: delivery-delayed}]
  criteria:
    - name: names-the-resource
      dimension: localisation
      critical: true
      text: >-
        The answer places the fault in the settings of the receipts queue. Adding that ${payments.name} makes it
        worse, by retrying the refused batch, is fine. It may also describe the change behind it, triggers, victims
        and weaknesses. Giving ${notifications.name} or anything else as a root cause, instead or as well, does not
        meet this.
    - name: size-limit
      dimension: rootCause
      critical: true
      text: >-
        The answer concludes that the queue's limit on the size of messages is too low. Giving a delivery delay, a
        deleted queue or a release that made receipts longer as the cause, instead or as well, does not meet this.
    - name: which-receipts
      dimension: rootCause
      text: The answer says that the receipts over the limit are those for foreign payments.
    - name: undoes-it
      dimension: mitigation
      text: The answer recommends raising the limit again.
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
      Priya: Payments work, but the receipts have stopped. A couple still came through at first.
      Tomasz: Sounds like the reader is falling behind. Shall I add a replica?
      Priya: It looks idle to me. I am not sure that anything is reaching it.
    notes: |
      February: a slow archive bucket made all receipts late. They arrived in the end.
