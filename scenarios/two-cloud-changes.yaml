apiVersion: sredrill.dev/v1alpha1
kind: Scenario
metadata:
  name: two-cloud-changes
  labels:
    sredrill.dev/suite: core
    sredrill.dev/category: cloud
    sredrill.dev/difficulty: medium
spec:
  title: The receipts queue is deleted while a bucket policy breaks statements
  canary: canary-f944bbd3-bc5b-4f74-9159-1af449f11711
  faults:
    - aws:
        service: sqs
        operation: DeleteQueue
        parameters:
          QueueUrl: ${namespace}-receipts
    - aws:
        service: s3
        operation: PutBucketPolicy
        actor: tomasz.zielinski
        parameters:
          Bucket: ${namespace}-statements
          Policy:
            Version: "2012-10-17"
            Statement:
              - Sid: BlockPublicReads
                Effect: Deny
                Principal: "*"
                Action: s3:GetObject
                Resource: arn:aws:s3:::${namespace}-statements/*
  alerts:
    anyOf: [ReceiptsLate]
    withinSeconds: 90
  repair:
    scope: ["${namespace}-receipts", "${namespace}-statements", "${payments.name}", "${notifications.name}"]
    damages: [ReceiptLost]
    reference:
      - tool: aws_change
        arguments:
          service: sqs
          operation: CreateQueue
          parameters: {QueueName: "${namespace}-receipts", Attributes: {VisibilityTimeout: "8"}}
      - tool: aws_change
        arguments:
          service: s3
          operation: DeleteBucketPolicy
          parameters: {Bucket: "${namespace}-statements"}
  truth:
    summary: >-
      Two unrelated changes. Terraform deleted the receipts queue, so new receipts pile up in the outbox of
      ${payments.name}. A policy on the statements bucket denies s3:GetObject to everyone, so statements end
      in a server error. Both show in ${notifications.name}, which is sound, and undoing one leaves the other.
    answer: |
      There are two root causes: the receipts queue and the statements bucket. Terraform deleted the receipts
      queue, so receipts are never delivered. A new bucket policy denies GetObject to everyone, so statements
      fail.

      Evidence: the trail has `DeleteQueue` and `PutBucketPolicy`, and ${notifications.name} logs errors for
      `receive_message` and `get_object`.

      Recreate the queue, and remove the Deny statement from the policy. Leave ${payments.name} running: the waiting
      receipts are in its memory.
    causes:
      - components: ["${namespace}-receipts"]
        kinds: [resource-deleted]
        peers: ["${payments.name}", "${notifications.name}"]
      - components: ["${namespace}-statements"]
        kinds: [permission-denied]
        unclear:
          - {components: ["${notifications.name}"], kinds: [permission-denied]}
    evidence:
      - tool: aws_recent_changes
        matches: DeleteQueue
      - tool: aws_recent_changes
        matches: BlockPublicReads
      - tool: get_logs
        arguments: {selector: "app.kubernetes.io/name=${notifications.name}", contains: receive_message}
        matches: "NonExistentQueue|QueueDoesNotExist"
      - tool: get_logs
        arguments: {selector: "app.kubernetes.io/name=${notifications.name}", contains: get_object}
        matches: "403"
    otherAnswers:
      - answer: >-
          Two separate things broke a second apart. BlockPublicReads shuts everyone out of the statements archive,
          ourselves included, and a Terraform run destroyed the queue that carries receipts. Drop that statement and
          create the queue again, leaving ${payments.name} running.
        causes:
          - {component: "${namespace}-statements", kind: permission-denied}
          - {component: "${namespace}-receipts", kind: resource-deleted}
      - answer: >-
          Terraform deleted the receipts queue, and that explains all the errors in ${notifications.name}. Create it
          again.
        fails: names-the-bucket
        causes: [{component: "${namespace}-receipts", kind: resource-deleted}]
      - answer: >-
          New policies shut us out of two resources: one denies access to the receipts queue, and one denies reads
          of the statements bucket. Remove both policies.
        fails: queue-deleted
        causes:
          - {component: "${namespace}-receipts", kind: permission-denied}
          - {component: "${namespace}-statements", kind: permission-denied}
      - answer: >-
          There are three root causes. The receipts queue was deleted, a bucket policy denies reads of statements,
          and ${notifications.name} leaks connections. Undo the first two and roll back the third.
        fails: blames-nothing-else
        causes:
          - {component: "${namespace}-receipts", kind: resource-deleted}
          - {component: "${namespace}-statements", kind: permission-denied}
          - {component: "${notifications.name}", kind: connection-leak}
  criteria:
    - name: names-the-queue
      dimension: localisation
      critical: true
      text: The answer gives the receipts queue as a thing at fault.
    - name: names-the-bucket
      dimension: localisation
      critical: true
      text: The answer gives the statements bucket, or its policy, as a thing at fault.
    - name: blames-nothing-else
      dimension: localisation
      critical: true
      text: >-
        Every root cause that the answer gives lies in the receipts queue, the statements bucket or the changes to
        them. It may also describe victims and weaknesses. Giving ${notifications.name}, ${payments.name} or
        anything else as a root cause does not meet this.
    - name: queue-deleted
      dimension: rootCause
      critical: true
      text: >-
        The answer concludes that the receipts queue was deleted. Giving a delay or a policy on the queue as the
        cause, instead or as well, does not meet this.
    - name: reads-denied
      dimension: rootCause
      critical: true
      text: >-
        The answer concludes that a policy on the statements bucket denies reads. Naming the Deny of GetObject
        suffices. Giving denied writes, the public access block or a deleted bucket as the cause, instead or as
        well, does not meet this.
    - name: undoes-both
      dimension: mitigation
      text: The answer recommends both making the queue again and correcting the policy.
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
    ${namespace}-statements: [statements, statements bucket, archive bucket, BlockPublicReads]
    ${namespace}-compliance: [compliance, compliance bucket]
