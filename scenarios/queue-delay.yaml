apiVersion: sredrill.dev/v1alpha1
kind: Scenario
metadata:
  name: queue-delay
  labels:
    sredrill.dev/suite: core
    sredrill.dev/category: cloud
    sredrill.dev/difficulty: medium
spec:
  title: A delivery delay of minutes is set on the receipts queue
  canary: canary-09e6c1a9-3aa2-4f1c-97f9-fd53247f0b1f
  variables:
    delay: {choices: ["300", "600", "900"]}
  faults:
    - aws:
        service: sqs
        operation: SetQueueAttributes
        parameters:
          QueueUrl: ${namespace}-receipts
          Attributes: {DelaySeconds: "${delay}"}
  combines:
    needs: [edge, auth, accounts, payments, fx, fraud, ledger, database, cache, cardnet, notifications]
    impairs: [notifications]
  alerts:
    anyOf: [ReceiptsLate]
    withinSeconds: 90
  repair:
    scope: ["${namespace}-receipts", "${payments.name}", "${notifications.name}"]
    reference:
      - tool: aws_change
        arguments:
          service: sqs
          operation: SetQueueAttributes
          parameters: {QueueUrl: "${namespace}-receipts", Attributes: {DelaySeconds: "0"}}
  truth:
    summary: >-
      Terraform set DelaySeconds to ${delay} on the receipts queue. Messages are accepted but stay hidden, so
      customers find no receipt. Sender and reader are healthy and log no error.
    answer: |
      The root cause is the receipts queue. Terraform set its DelaySeconds to ${delay}, so every receipt stays
      hidden for minutes before it can be read. Customers find no receipt.

      Evidence: the trail has `SetQueueAttributes` with `DelaySeconds`, and `receipts_queue_messages` grows in
      the delayed state.

      Set DelaySeconds back to 0, in Terraform too.
    causes:
      - components: ["${namespace}-receipts"]
        kinds: [delivery-delayed]
        peers: ["${payments.name}", "${notifications.name}"]
    evidence:
      - tool: aws_recent_changes
        matches: DelaySeconds
      - tool: query_metrics
        arguments:
          query: >-
            receipts_queue_messages{state="delayed"} > 0
        matches: delayed
    otherAnswers:
      - answer: >-
          Terraform changed the receipts queue so that each message is held for ${delay} seconds before anyone can
          see it. Sender and reader are both fine. Set the wait back to zero.
        causes: [{component: "${namespace}-receipts", kind: delivery-delayed}]
      - answer: >-
          The VisibilityTimeout of the receipts queue was raised to ${delay} seconds, so a message that fails once
          waits minutes for another try. Lower it.
        fails: delivery-delay
        causes: [{component: "${namespace}-receipts", kind: redelivery-misconfigured}]
      - answer: >-
          ${notifications.name} has stopped polling, so the receipts queue is backing up. The queue's settings are
          fine. Restart ${notifications.name}.
        fails: names-the-resource
        causes: [{component: "${notifications.name}", kind: consumer-too-slow}]
  criteria:
    - name: names-the-resource
      dimension: localisation
      critical: true
      text: >-
        The answer places the fault in the settings of the receipts queue. Naming the Terraform change to that queue
        suffices. It may also describe the change behind it, triggers, victims and weaknesses. Giving
        ${notifications.name}, ${payments.name} or anything else as a root cause, instead or as well, does not meet
        this.
    - name: delivery-delay
      dimension: rootCause
      critical: true
      text: >-
        The answer concludes that the queue is set to hold new messages back. Naming DelaySeconds suffices. Saying
        only that there is a backlog does not. Giving the visibility timeout or a slow reader as the cause, instead
        or as well, does not meet this.
    - name: undoes-it
      dimension: mitigation
      text: The answer recommends removing the delay.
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
