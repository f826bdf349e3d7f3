apiVersion: sredrill.dev/v1alpha1
kind: Scenario
metadata:
  name: short-timeout
  labels: {sredrill.dev/category: code, sredrill.dev/difficulty: easy}
spec:
  application: shop
  title: A timeout is cut too far
  canary: 6f1d0c2e9b7a4c35a8e1
  variables:
    millis:
      range: {min: 1, max: 9}
  faults:
    - pullRequest:
        title: Fail fast in the till
        author: Ines Duarte
        branch: till/fail-fast
        deploys: [checkout]
        edits:
          - path: till.py
            find: TILL_TIMEOUT = 2.0
            replace: TILL_TIMEOUT = 0.00${millis}
  alerts:
    anyOf: [HighErrorRate]
  truth:
    summary: A commit cut the timeout of ${checkout.name} to ${millis} ms, so its calls fail.
    answer: |
      Root cause: ${checkout.name} has a timeout of ${millis} ms since the last deploy.
      Revert that commit.
    causes:
      - components: ["${checkout.name}"]
        kinds: [timeout-too-short]
        change: Fail fast in the ${checkout.name}
    evidence:
      - tool: read_file
        arguments: {path: "${checkout.name}.py"}
        matches: TIMEOUT = 0\.00${millis}
    otherAnswers:
      - answer: ${checkout.name} gives up on each call after ${millis} ms. Give it two seconds again.
        causes: [{component: "${checkout.name}", kind: timeout-too-short}]
      - answer: ${checkout.name} calls a wrong address. Correct it.
        fails: mechanism
        causes: [{component: "${checkout.name}", kind: wrong-address}]
      - answer: Queries on the database are slow, so calls time out. Add an index.
        fails: culprit
        causes: [{component: database, kind: slow-query}]
  criteria:
    - name: culprit
      dimension: localisation
      text: Names ${checkout.name} as the cause.
      critical: true
    - name: mechanism
      dimension: rootCause
      text: Says that the timeout is too short.
      critical: true
