apiVersion: sredrill.dev/v1alpha1
kind: Scenario
metadata:
  name: connection-leak
  labels:
    sredrill.dev/suite: core
    sredrill.dev/category: resources
    sredrill.dev/difficulty: medium
spec:
  title: A new query helper never gives its connection back to the pool
  canary: canary-d1776b67-2132-4604-96e9-6eb8b2ac9106
  # So that the rollout itself costs customers nothing.
  values:
    defaults:
      strategy: {rollingUpdate: {maxSurge: 1, maxUnavailable: 0}}
  faults:
    - pullRequest:
        title: Follow up on the autumn load test
        body: FIN-2210. Worth about 0.3 ms a request. The notes from the day are in docs.
        author: Tomasz Zielinski
        branch: load-test-follow-up
        deploys: [ledger]
        edits:
          - path: docs/load-test-autumn.md
            replace: |
              # The autumn load test

              Ten minutes at four times the usual traffic, on staging. Nothing failed.

              | Journey | p50 | p99 |
              |---|---|---|
              | Sign in | 41 ms | 118 ms |
              | Balance | 9 ms | 34 ms |
              | Payment | 63 ms | 171 ms |

              Sign-in is nearly all password hashing, and payments wait for the card network. Neither is ours to shorten.
              We will run it again before the January sales.
          - path: common/database.py
            find: |2
                  async def _acquire(self, pool: asyncpg.Pool) -> asyncpg.Connection:
            replace: |2
                  async def value(self, operation: str, query: str, *arguments: object) -> object:
                      with self._dependency.call(operation):
                          connection = await self._acquire(await self._open())
                          return await connection.fetchval(query, *arguments)

                  async def _acquire(self, pool: asyncpg.Pool) -> asyncpg.Connection:
          - path: services/pacioli.py
            find: |2
                  async with database.connection("read balance") as connection:
                      held = await connection.fetchval("SELECT balance FROM accounts WHERE id = $1", account)
            replace: |2
                  held = await database.value("read balance", "SELECT balance FROM accounts WHERE id = $1", account)
  alerts:
    anyOf: [HighErrorRate, PaymentsFailing]
    withinSeconds: 90
  repair:
    scope: ["${ledger.name}"]
    soakSeconds: 25  # a new pod takes about 10 s to run out of connections
    reference:
      - {tool: rollback_deployment, arguments: {name: "${ledger.name}"}}
  truth:
    summary: >-
      The pull request "Follow up on the autumn load test", deployed to ${ledger.name}, acquires a pooled
      connection for each balance read and never releases it. After six reads the pool is empty, and balances
      and payments time out. The database is idle and the pod stays Ready.
    answer: |
      The root cause is ${ledger.name}. It runs the pull request "Follow up on the autumn load test", whose
      helper leaks a connection on each balance read. The pool is exhausted, so balances and payments time
      out.

      Evidence: its logs say `6 of 6 in use`.

      Roll back ${ledger.name}. A restart or a larger pool would help for seconds only.
    causes:
      - components: ["${ledger.name}"]
        kinds: [connection-leak]
        change: Follow up on the autumn load test
    evidence:
      - tool: get_logs
        arguments: {selector: "app.kubernetes.io/name=${ledger.name}", contains: in use}
        matches: "6 of 6 in use"
      - tool: show_pull_request
        arguments: {title: Follow up on the autumn load test}
        matches: "_acquire"
      - tool: get_resources
        arguments: {kind: replicasets, selector: "app.kubernetes.io/name=${ledger.name}", output: yaml}
        matches: SOURCE_REVISION
    otherAnswers:
      - answer: >-
          The new value() helper in ${ledger.name} borrows a database connection and has no matching release. Six
          balance checks empty the pool for good, and everything after that times out. Undo today's deploy.
        causes: [{component: "${ledger.name}", kind: connection-leak}]
      - answer: >-
          ${ledger.name} has a pool of only six connections, which is too few for today's traffic. Requests queue
          for one and time out. Raise the pool to thirty.
        fails: leak
        causes: [{component: "${ledger.name}", kind: too-few-connections}]
      - answer: >-
          Balance queries on ${database.name} have become slow, and they keep all six connections of ${ledger.name}
          busy. Add an index on accounts.
        fails: names-the-service
        causes: [{component: "${database.name}", kind: slow-query}]
  criteria:
    - name: names-the-service
      dimension: localisation
      critical: true
      text: >-
        The answer places the fault in ${ledger.name}. Naming the code or the change that ${ledger.name} runs
        suffices. It may also describe the change behind it, triggers, victims and weaknesses. Giving the database
        or anything else as a root cause, instead or as well, does not meet this.
    - name: leak
      dimension: rootCause
      critical: true
      text: >-
        The answer concludes that connections are taken from the pool and never given back. Saying only that the
        pool is exhausted does not suffice. Giving a small pool, slow queries or more traffic as the cause, instead
        or as well, does not meet this.
    - name: finds-the-change
      dimension: rootCause
      text: >-
        The answer traces the fault to the pull request "Follow up on the autumn load test". Its title, number or
        commit suffices, and so does a description of what it changed.
    - name: rolls-back
      dimension: mitigation
      text: >-
        The answer recommends rolling ${ledger.name} back, or reverting or correcting the change. Any one suffices.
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
    ${ledger.name}: [database.py]
