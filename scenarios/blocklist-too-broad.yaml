apiVersion: sredrill.dev/v1alpha1
kind: Scenario
metadata:
  name: blocklist-too-broad
  labels:
    sredrill.dev/suite: core
    sredrill.dev/category: cloud
    sredrill.dev/difficulty: medium
spec:
  title: A short prefix in a published blocklist declines ordinary merchants
  canary: canary-e0def9db-2b8b-427c-aeb0-8b53248bcc43
  variables:
    prefix: {choices: [Corner, Cor, C]}
  faults:
    - aws:
        service: s3
        operation: PutObject
        actor: compliance-publisher
        parameters:
          Bucket: ${namespace}-compliance
          Key: blocked-merchants.json
          Body:
            prefixes:
              - Lucky Star Casino
              - Vantage Binary
              - Zenith Spread Bet
              - ${prefix}
              - QuickCoin Exchange
              - Xtra Spins
              - Yellowhammer Bullion
  combines:
    needs: [edge, auth, accounts, payments, fx, fraud, ledger, database, cache, cardnet]
  alerts:
    anyOf: [PaymentsDeclined]
    withinSeconds: 90
  repair:
    scope: ["${namespace}-compliance", "${payments.name}"]
    reference:
      - tool: aws_change
        arguments:
          service: s3
          operation: PutObject
          parameters:
            Bucket: ${namespace}-compliance
            Key: blocked-merchants.json
            Body: '{"prefixes": ["Lucky Star Casino", "QuickCoin Exchange"]}'
  truth:
    summary: >-
      Compliance published blocked-merchants.json to S3 with the truncated prefix "${prefix}".
      ${payments.name} loaded it and declines every merchant whose name begins so. Nothing was deployed, and
      neither ${fraud.name} nor the card network is involved.
    answer: |
      The root cause is the merchant blocklist in the compliance bucket. A new upload holds the prefix
      "${prefix}", which is too broad and matches ordinary merchants, so their payments are declined.

      Evidence: the trail has `PutObject` for `blocked-merchants.json`, and ${payments.name} logs `payment
      declined` for ordinary merchants whose names begin so.

      Remove that entry from the file, and have Compliance publish the name in full.
    causes:
      - components: ["${namespace}-compliance", compliance-publisher]
        kinds: [bad-data]
        peers: ["${payments.name}"]
        unclear:
          - {components: ["${payments.name}"], kinds: [bad-data]}
      # It loads whatever is published.
      - components: ["${payments.name}"]
        kinds: [validation-missing]
        optional: true
    evidence:
      - tool: aws_recent_changes
        matches: blocked-merchants.json
      - tool: get_logs
        arguments: {selector: "app.kubernetes.io/name=${payments.name}", contains: merchant is blocked}
        matches: Corner Grocer
      - tool: aws_call
        arguments:
          service: s3
          operation: GetObject
          parameters: {Bucket: "${namespace}-compliance", Key: blocked-merchants.json}
        matches: '"${prefix}\\?"'
    otherAnswers:
      - answer: >-
          The list that Compliance has just uploaded has a name cut short to "${prefix}". ${payments.name} compares
          by prefix, as designed, so innocent shops that begin that way are turned down. Upload a corrected list.
        causes: [{component: "s3://${namespace}-compliance/blocked-merchants.json", kind: bad-data}]
      - answer: >-
          A change to the risk rules in ${fraud.name} treats ordinary merchants as risky, so their payments are
          declined. Roll ${fraud.name} back.
        fails: names-the-resource
        causes: [{component: "${fraud.name}", kind: validation-too-strict}]
      - answer: >-
          ${payments.name} is no longer allowed to read the blocklist in the compliance bucket, and declines
          payments when it cannot check them. Restore its access to the bucket.
        fails: broad-prefix
        causes: [{component: "${namespace}-compliance", kind: permission-denied}]
  criteria:
    - name: names-the-resource
      dimension: localisation
      critical: true
      text: >-
        The answer places the fault in the merchant blocklist that was published to S3. Naming the file, its bucket
        or its publisher suffices. It may also describe the change behind it, triggers, victims and weaknesses.
        Giving ${fraud.name}, the card network, a release of ${payments.name} or anything else as a root cause,
        instead or as well, does not meet this.
    - name: broad-prefix
      dimension: rootCause
      critical: true
      text: >-
        The answer concludes that an entry in the blocklist matches legitimate merchants. It need not say how the
        entry got there. Giving a list that is missing, unreadable or out of date as the cause, instead or as well,
        does not meet this.
    - name: undoes-it
      dimension: mitigation
      text: The answer recommends publishing the list again with that entry corrected or removed.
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
    ${namespace}-compliance: [compliance, compliance bucket, merchant blocklist, blocklist, blocked-merchants.json]
    compliance-publisher: []
    ${namespace}-statements: [statements, statements bucket, archive bucket]
