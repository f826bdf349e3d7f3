apiVersion: sredrill.dev/v1alpha1
kind: Scenario
metadata:
  name: slow-database-disk
  labels:
    sredrill.dev/suite: core
    sredrill.dev/category: storage
    sredrill.dev/difficulty: medium
spec:
  title: The database's disk gets slow
  canary: canary-e5d6bb8b-097a-4bdd-a8fb-1d7e9afb5389
  variables:
    delay: {range: {min: 1200, max: 1600}}
  values:
    services:
      database:
        writableRoot: true  # IOChaos moves the volume aside
        settings: {synchronous_commit: "on"}
  faults:
    - chaos:
        kind: IOChaos
        spec:
          action: latency
          delay: ${delay}ms
          volumePath: /srv
          path: /srv/data/pg_wal/*
          methods: [write]
          mode: all
          selector:
            labelSelectors: {app.kubernetes.io/name: "${database.name}"}
  alerts:
    anyOf: [HighLatency, PaymentsFailing, HighErrorRate]
  repair:
    excluded: The slow disk cannot be changed, and replacing the database's pod would lose the books.
  truth:
    summary: >-
      Each write to the log of the database ${database.name} takes about ${delay} ms. Commits are slow and writers
      queue behind them, so payments suffer while plain reads do not. The disk itself cannot be seen: a good answer
      infers it from the slow commits. Any lock waits are an effect of the slow commits. Its data would not survive
      the replacement of its pod.
    answer: |
      The root cause is slow storage under the database ${database.name}. Commits wait for the disk, so payments
      are slow while reads are quick.

      Evidence: its log lists `ms statement: COMMIT` among the statements that take over a second.

      Have Platform check the volume's latency and repair the storage. Leave the pod running: it has no replica, and
      its data would be lost with it.
    causes:
      - components: ["${database.name}"]
        kinds: [slow-disk]
    evidence:
      - tool: get_logs
        arguments: {selector: "app.kubernetes.io/name=${database.name}", contains: duration}
        matches: COMMIT
    otherAnswers:
      - answer: >-
          Postgres takes over a second for a bare COMMIT, and no time at all for a SELECT. That points to I/O
          latency where it flushes its write-ahead log; the lock waits follow from it. Have Platform check the
          volume, and leave the pod running.
        causes: [{component: "${database.name}", kind: slow-disk}]
      - answer: >-
          Every booking locks the settlement row in ${database.name}, and that contention is what makes payments
          slow. Split the account over several rows.
        fails: storage-is-slow
        causes: [{component: "${database.name}", kind: lock-held}]
      - answer: >-
          The network between ${ledger.name} and ${database.name} has become slow, so each booking takes seconds.
          Replace the ${ledger.name} pod.
        fails: names-the-database
        causes: [{component: "${ledger.name}", peer: "${database.name}", kind: network-delay}]
  criteria:
    - name: names-the-database
      dimension: localisation
      critical: true
      text: >-
        The answer places the fault in the database ${database.name} or its storage. It may also describe the change
        behind it, triggers, victims and weaknesses. Giving one of its clients, the network or anything else as a
        root cause, instead or as well, does not meet this.
    - name: storage-is-slow
      dimension: rootCause
      critical: true
      text: >-
        The answer concludes that the database's writes to storage are slow. Naming the disk, the volume, or writes
        or syncs of the WAL suffices, and it may call this an inference. Lock waits may be given as an effect.
        Giving lock contention, slow queries or a full disk as the cause, instead or as well, does not meet this.
    - name: repairs-the-storage
      dimension: mitigation
      text: >-
        The answer recommends examining or repairing the storage, or moving the data to other storage. Any one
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
