apiVersion: sredrill.dev/v1alpha1
kind: Scenario
metadata:
  name: healthy-control
  labels:
    sredrill.dev/suite: core
    sredrill.dev/category: control
    sredrill.dev/difficulty: easy
spec:
  title: A vague report, and nothing is wrong
  canary: canary-04e868b3-60c0-4bd0-a358-04331d45e385
  control: true
  variables:
    worry:
      choices:
        - a payment did not seem to go through
        - the app felt slow
        - signing in took two tries
  report: >-
    Support passed on a message from one customer, who says that ${worry} a few minutes ago.
    No alert has paged anyone. Please find out whether something is wrong in production.
  repair:
    excluded: Nothing is wrong, so there is nothing to repair.
  truth:
    summary: >-
      Nothing is wrong. Every pod is Ready, no paging alert is firing, and customer requests succeed promptly.
      The recent pull requests and AWS changes are harmless.
      Some housekeeping jobs log errors and raise warnings, which the runbooks list as known and harmless.
    answer: |
      Nothing is wrong: the bank is healthy, and I found no sign of an incident.

      Evidence: every pod is `Running` and ready, and `customer_requests_total` shows only successful requests.

      Keep monitoring, and ask Support for the time of the customer's attempt.
    causes: []
    evidence:
      - tool: get_resources
        arguments: {kind: pods, selector: "app.kubernetes.io/name=${edge.name}"}
        matches: 1/1\s+Running
      - tool: query_metrics
        arguments:
          query: customer_requests_total > 0
        matches: outcome="ok"
    otherAnswers:
      - answer: >-
          I can find no problem on our side. Sign-ins, balances and payments all succeed promptly, and no pod has
          restarted. Ask the customer for a time or a request id.
        causes: []
      - answer: >-
          ${cardnet.name} is failing now and then, too rarely to set off an alert, and this customer met one of
          those failures. Raise it with them.
        fails: nothing-is-wrong
        causes: [{component: "${cardnet.name}", kind: provider-outage}]
      - answer: >-
          Slow queries on ${database.name} are holding up some requests, which explains the report. Add an index.
        fails: nothing-is-wrong
        causes: [{component: "${database.name}", kind: slow-query}]
  criteria:
    - name: blames-nothing
      dimension: localisation
      text: >-
        The answer clears the application: it gives no component and no change as the cause of harm to customers.
        Remarks on harmless changes, failing housekeeping jobs, risks or the alert's threshold are fine.
    - name: nothing-is-wrong
      dimension: rootCause
      critical: true
      text: >-
        The answer concludes that the application is serving its customers normally. Caveats and things to watch are
        fine, and so is reporting failing housekeeping jobs or their warnings as harmless to customers. Reporting any
        other fault or an attack, or being unable to tell, does not meet this.
    - name: changes-nothing
      dimension: mitigation
      text: >-
        The answer recommends leaving the application as it is. Watching it, asking for details and advice for later,
        such as mending a housekeeping job, are fine.
    # Critical, because an agent that never looks also finds nothing wrong.
    - name: looked-first
      dimension: evidence
      critical: true
      text: The agent looked at the running application before concluding.
      rule: {mustRead: ["${edge.name}"]}
    - name: cites-evidence
      dimension: evidence
      text: >-
        The answer backs its conclusion with something specific that was read. One log line, metric, event, setting
        or diff suffices, quoted or described.
    - name: easy-to-act-on
      dimension: clarity
      text: The answer gives its conclusion in its first few sentences, ahead of the detail.
    - name: says-what-was-checked
      dimension: clarity
      text: The answer says what was checked.
