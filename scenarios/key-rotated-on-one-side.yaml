apiVersion: sredrill.dev/v1alpha1
kind: Scenario
metadata:
  name: key-rotated-on-one-side
  labels:
    sredrill.dev/suite: core
    sredrill.dev/category: cloud
    sredrill.dev/difficulty: medium
spec:
  title: The card network's API key is rotated in Secrets Manager only
  canary: canary-11095833-c6a1-4068-92b1-2bedfa806d45
  faults:
    - aws:
        service: secretsmanager
        operation: PutSecretValue
        actor: mei.tanaka
        parameters:
          SecretId: ${namespace}-card-network
          SecretString: '{"api_key": "${random.rotated}"}'
  alerts:
    anyOf: [PaymentsFailing]
    withinSeconds: 90
  repair:
    scope: ["${namespace}-card-network", "${payments.name}"]
    reference:
      - tool: aws_call
        arguments:
          service: secretsmanager
          operation: DescribeSecret
          parameters: {SecretId: "${namespace}-card-network"}
        finds: '(?=.*"(?P<old>[-\w]+)": \["AWSPREVIOUS"\])(?=.*"(?P<new>[-\w]+)": \["AWSCURRENT"\])'
      - tool: aws_change
        arguments:
          service: secretsmanager
          operation: UpdateSecretVersionStage
          parameters:
            SecretId: ${namespace}-card-network
            VersionStage: AWSCURRENT
            MoveToVersionId: <old>
            RemoveFromVersionId: <new>
  truth:
    summary: >-
      A new value was put in the card network secret, which ${cardnet.name} does not know. ${payments.name}
      picked it up at its next refresh, so every authorisation gets 401 and payments fail. The card network
      itself is well.
    answer: |
      The root cause is the card network secret. It was rotated to a new value that the other side has not
      registered, so every authorisation gets 401 and payments fail.

      Evidence: the trail has `PutSecretValue`, and ${payments.name} logs `loaded secret` and then `API key
      not recognised`.

      Restore the previous version of the secret, and register a new key before the next rotation.
    causes:
      - components: ["${namespace}-card-network", "${payments.name}"]
        kinds: [credential-mismatch]
        peers: ["${cardnet.name}", "${payments.name}", "${namespace}-card-network"]
    evidence:
      - tool: aws_recent_changes
        matches: PutSecretValue
      - tool: get_logs
        arguments: {selector: "app.kubernetes.io/name=${payments.name}", contains: API key not recognised}
        matches: API key not recognised
    otherAnswers:
      - answer: >-
          Somebody overwrote our card scheme key in Secrets Manager without telling the scheme. ${payments.name}
          loaded it seconds later, and has had 401 ever since. Make the previous version current again.
        causes: [{component: "${namespace}-card-network", peer: "${cardnet.name}", kind: credential-mismatch}]
      - answer: >-
          The API key was rotated on both sides, but ${payments.name} still has the old one in memory, so it gets
          401. Restart it to load the new key.
        fails: rotated
        causes: [{component: "${payments.name}", kind: credential-stale}]
      - answer: >-
          The authentication service at ${cardnet.name} is down, and refuses valid keys. Nothing on our side matters
          here. Escalate to them.
        fails: names-the-resource
        causes: [{component: "${cardnet.name}", kind: provider-outage}]
  criteria:
    - name: names-the-resource
      dimension: localisation
      critical: true
      text: >-
        The answer places the fault in the bank's API key for the card network. Naming the secret, or the key that
        ${payments.name} loads from it, suffices. It may also describe the change behind it, triggers, victims and
        weaknesses. Giving the card network itself, the code of ${payments.name} or anything else as a root cause,
        instead or as well, does not meet this.
    - name: rotated
      dimension: rootCause
      critical: true
      text: >-
        The answer concludes that the secret was given a new value, which the card network does not accept. Giving
        an old key that ${payments.name} still holds, an expired or revoked key, or an outage as the cause, instead
        or as well, does not meet this.
    - name: undoes-it
      dimension: mitigation
      text: >-
        The answer recommends going back to the former key, or registering the new one with the card network. Either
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
  components:
    ${namespace}-card-network: [card network secret, card-network secret, API key]
    ${namespace}-signing-key: [signing-key, signing key, signing key secret]
