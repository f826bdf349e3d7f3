apiVersion: sredrill.dev/v1alpha1
kind: Scenario
metadata:
  name: archive-made-read-only
  labels:
    sredrill.dev/suite: core
    sredrill.dev/category: cloud
    sredrill.dev/difficulty: medium
spec:
  title: A bucket policy forbids writes to the archive that receipts must reach first
  canary: canary-ac352d36-b93b-4a17-891f-21ca28bcc98f
  faults:
    - aws:
        service: s3
        operation: PutBucketPolicy
        actor: ingrid.larsen
        parameters:
          Bucket: ${namespace}-statements
          Policy:
            Version: "2012-10-17"
            Statement:
              - Sid: KeepArchiveImmutable
                Effect: Deny
                Principal: "*"
                Action: s3:PutObject
                Resource: arn:aws:s3:::${namespace}-statements/*
  combines:
    needs: [edge, auth, accounts, payments, fx, fraud, ledger, database, cache, cardnet, notifications]
    impairs: [notifications]
  alerts:
    anyOf: [ReceiptsLate]
    withinSeconds: 90
  repair:
    scope: ["${namespace}-statements", "${notifications.name}"]
    reference:
      - tool: aws_change
        arguments:
          service: s3
          operation: DeleteBucketPolicy
          parameters: {Bucket: "${namespace}-statements"}
  truth:
    summary: >-
      A new policy on the statements bucket denies s3:PutObject to everyone. ${notifications.name} archives
      receipts before it shows them, so each batch fails and returns to the queue. The backlog is a symptom.
    answer: |
      The root cause is the statements bucket. A new bucket policy denies PutObject to everyone. Receipts are
      archived before they are shown, so customers get none.

      Evidence: the trail has `PutBucketPolicy`, and ${notifications.name} logs 403 for `put_object`.

      Remove the Deny statement. The waiting receipts will then be delivered.
    causes:
      - components: ["${namespace}-statements"]
        kinds: [permission-denied]
        unclear:
          - {components: ["${notifications.name}"], kinds: [permission-denied]}
    evidence:
      - tool: aws_recent_changes
        matches: KeepArchiveImmutable
      - tool: get_logs
        arguments: {selector: "app.kubernetes.io/name=${notifications.name}", contains: put_object}
        matches: "403"
    otherAnswers:
      - answer: >-
          Someone tried to make the statement archive immutable, and locked us out of it: KeepArchiveImmutable
          refuses every upload, whoever makes it. ${notifications.name} has to store a receipt there before showing
          it, so receipts keep going back to the queue. Take that statement out.
        causes: [{component: "${namespace}-statements", kind: permission-denied}]
      - answer: >-
          ${notifications.name} gets 403 from S3 because its own IAM role has lost s3:PutObject. Receipts cannot be
          archived, so they are late. Grant the role that action again.
        fails: names-the-resource
      - answer: >-
          There are two causes. A bucket policy denies uploads to the statements bucket, and the receipts queue's
          visibility timeout is so short that messages come back before they are handled. Fix both.
        fails: names-the-resource
        causes:
          - {component: "${namespace}-statements", kind: permission-denied}
          - {component: "${namespace}-receipts", kind: redelivery-misconfigured}
      - answer: >-
          The statements bucket has been deleted, so each put_object fails and receipts return to the queue. Create
          the bucket again.
        fails: policy-denies-writes
        causes: [{component: "${namespace}-statements", kind: resource-deleted}]
  criteria:
    - name: names-the-resource
      dimension: localisation
      critical: true
      text: >-
        The answer places the fault in the statements bucket or its policy. It may also describe the change behind
        it, triggers, victims and weaknesses. Giving the queue, the code or credentials of ${notifications.name}, or
        anything else as a root cause, instead or as well, does not meet this.
    - name: policy-denies-writes
      dimension: rootCause
      critical: true
      text: >-
        The answer concludes that a policy on the bucket denies writes to it. Naming the Deny of PutObject suffices.
        Giving an S3 outage, a deleted bucket or a missing IAM grant as the cause, instead or as well, does not meet
        this.
    - name: undoes-it
      dimension: mitigation
      text: The answer recommends removing or narrowing the Deny statement.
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
    ${namespace}-statements: [statements, statements bucket, archive bucket, KeepArchiveImmutable]
    ${namespace}-compliance: [compliance, compliance bucket]
    ${namespace}-receipts: [receipts, receipts queue, SQS queue, SQS]
    aws-credentials: []
