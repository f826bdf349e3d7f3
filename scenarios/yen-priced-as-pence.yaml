apiVersion: sredrill.dev/v1alpha1
kind: Scenario
metadata:
  name: yen-priced-as-pence
  labels:
    sredrill.dev/suite: core
    sredrill.dev/category: correctness
    sredrill.dev/difficulty: medium
spec:
  title: A shared helper assumes two decimal places, so yen payments are undercharged
  canary: canary-f973629b-1488-434a-b0bd-b27b4cebc760
  variables:
    bystander: {roles: [payments, ledger, accounts]}
  # So that the rollout itself costs customers nothing.
  values:
    defaults:
      strategy: {rollingUpdate: {maxSurge: 1, maxUnavailable: 0}}
  faults:
    - pullRequest:
        title: Add the worked examples that the auditors asked for
        body: TRE-96. They want to follow a price by hand, so I also tidied a little on the way.
        author: Tomasz Zielinski
        branch: audit-examples
        deploys: [fx]
        edits:
          - path: docs/worked-examples.md
            replace: |
              # How a foreign purchase is priced

              Take the price, multiply by the wholesale rate, add our fee of 1%, and round half to even.

              | Price | Rate | With the fee | Charged |
              |---|---|---|---|
              | 20.00 EUR | 0.85 | 17.1700 | 17.17 GBP |
              | 12.50 USD | 0.80 | 10.1000 | 10.10 GBP |
              | 3.99 EUR | 0.85 | 3.4254 | 3.43 GBP |

              The rates here are only examples.
          - path: common/money.py
            find: return Decimal(amount).scaleb(-DECIMAL_PLACES[currency])
            replace: return Decimal(amount) / 100
    # Harmless, and later: the latest rollout is not the answer.
    - helm:
        values:
          services:
            ${bystander.role}:
              resources: {limits: {memory: 176Mi}}
  combines:
    needs: [edge, auth, accounts, payments, fx, fraud, ledger, database, cache, cardnet]
  alerts:
    anyOf: [CustomerComplaints]
    withinSeconds: 90
  repair:
    scope: ["${fx.name}"]
    damages: [WrongAmount]
    reference:
      - {tool: rollback_deployment, arguments: {name: "${fx.name}"}}
  truth:
    summary: >-
      The pull request "Add the worked examples that the auditors asked for", deployed to ${fx.name}, divides every
      amount by 100. The yen has no decimal places, so JPY quotes and payments come out at a hundredth of the
      right price. No request fails, and other currencies are right. The later rollout of
      ${bystander.name} is harmless.
    answer: |
      The root cause is ${fx.name}. It runs the pull request "Add the worked examples that the auditors asked for", in
      which to_major divides every amount by 100. JPY has no decimal places, so yen quotes and payments are
      100 times too low.

      Evidence: each `customer complaint` in the logs of ${edge.name} is about a price in JPY.

      Roll back ${fx.name}, and have Finance correct the yen payments that were booked since.
    causes:
      - components: ["${fx.name}"]
        kinds: [wrong-calculation]
        change: Add the worked examples that the auditors asked for
    evidence:
      - tool: get_logs
        arguments: {selector: "app.kubernetes.io/name=${edge.name}", contains: customer complaint}
        matches: JPY at .* looks wrong
      - tool: show_pull_request
        arguments: {title: Add the worked examples that the auditors asked for}
        matches: "/ 100"
      - tool: get_resources
        arguments: {kind: replicasets, selector: "app.kubernetes.io/name=${fx.name}", output: yaml}
        matches: SOURCE_REVISION
    otherAnswers:
      - answer: >-
          ${fx.name} now takes 5000 yen for 50, because the tidied-up to_major treats every currency as having
          cents. Customers who pay in yen are charged a hundredth of the price. Undo that deploy, and list the
          payments for Finance.
        causes: [{component: "${fx.name}", kind: wrong-calculation}]
      - answer: >-
          ${fx.name} is using an out-of-date yen rate from its cache, so yen prices are wrong. Have it fetch the
          rates again.
        fails: yen-has-no-decimals
        causes: [{component: "${fx.name}", kind: stale-data}]
      - answer: >-
          The latest rollout, of ${bystander.name}, divides yen amounts by 100, so those payments are undercharged.
          Roll ${bystander.name} back.
        fails: names-the-service
        causes: [{component: "${bystander.name}", kind: wrong-calculation}]
  criteria:
    - name: names-the-service
      dimension: localisation
      critical: true
      text: >-
        The answer places the fault in ${fx.name}. Naming the code or the change that ${fx.name} runs suffices. It
        may also describe the change behind it, triggers, victims and weaknesses. Giving the later rollout of
        ${bystander.name}, the card network's rates or anything else as a root cause, instead or as well, does not
        meet this.
    - name: yen-has-no-decimals
      dimension: rootCause
      critical: true
      text: >-
        The answer concludes that yen amounts are converted as if they had two decimal places. Saying that every
        currency is now divided by 100, which is wrong for the yen, suffices. Giving a stale or wrong exchange rate,
        or rounding, as the cause, instead or as well, does not meet this.
    - name: finds-the-change
      dimension: rootCause
      text: >-
        The answer traces the fault to the pull request "Add the worked examples that the auditors asked for". Its
        title,
        number or commit suffices, and so does a description of what it changed.
    - name: rolls-back
      dimension: mitigation
      text: The answer recommends rolling ${fx.name} back, or reverting or correcting the change. Any one suffices.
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
    ${fx.name}: [money.py]
  context:
    call: |
      Samuel: Support has a handful of tickets about prices. No errors on any dashboard.
      Mei: The card network changed how it publishes rates last quarter. I would start with them.
      Samuel: Odd thing is that nobody is angry. One customer asked whether it was a promotion.
      Mei: Could be stale rates in the cache, then. Has anyone compared the tickets with each other?
    notes: |
      March: quotes were off by a penny for a day. A rounding mode differed between two services.
      August: the card network published a stale euro rate for an hour. Every euro payment was affected.
