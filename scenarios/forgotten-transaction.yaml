apiVersion: sredrill.dev/v1alpha1
kind: Scenario
metadata:
  name: forgotten-transaction
  labels:
    sredrill.dev/suite: core
    sredrill.dev/category: database
    sredrill.dev/difficulty: medium
spec:
  title: A batch job holds a row lock that every payment needs
  canary: canary-10fbe07a-29f4-4083-8801-92b730d8786b
  variables:
    job: {choices: [settlement-export, month-end-check, finance-snapshot]}
  faults:
    - helm:
        values:
          extraObjects:
            scripts:
              apiVersion: v1
              kind: ConfigMap
              metadata: {name: "${job}-scripts"}
              data:
                report.sql: |
                  -- Figures for Finance. They must all be from one moment.
                  \set ON_ERROR_STOP on
                  \pset format csv
                  BEGIN;
                  SELECT now() AS taken_at;
                  SELECT count(*) AS customer_accounts, sum(balance) AS deposits FROM accounts WHERE NOT internal;
                  SELECT id, balance FROM accounts WHERE internal FOR SHARE;
                  SELECT max(id) AS last_entry FROM entries;
                  \! echo waiting for the finance drop folder; until [ -d /drop ]; do sleep 5; done
                  \copy (SELECT id, balance FROM accounts ORDER BY id) TO '/drop/balances.csv' CSV HEADER
                  COMMIT;
            job:
              apiVersion: batch/v1
              kind: Job
              metadata: {name: "${job}"}
              spec:
                template:
                  metadata:
                    labels: {app.kubernetes.io/name: "${job}"}
                  spec:
                    restartPolicy: OnFailure
                    terminationGracePeriodSeconds: 1
                    automountServiceAccountToken: false
                    securityContext: {runAsNonRoot: true, runAsUser: 999, seccompProfile: {type: RuntimeDefault}}
                    volumes: [{name: scripts, configMap: {name: "${job}-scripts"}}]
                    containers:
                      - name: export
                        image: "{{ .Values.images.postgres }}"
                        imagePullPolicy: "{{ .Values.images.pullPolicy }}"
                        securityContext: {allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}}
                        command:
                          - psql
                          - postgresql://bank@${database.name}/bank?application_name=${job}
                          - --file=/scripts/report.sql
                        volumeMounts: [{name: scripts, mountPath: /scripts, readOnly: true}]
                        env:
                          - name: PGPASSWORD
                            valueFrom:
                              secretKeyRef: {name: "${database.name}-credentials", key: password}
                        resources:
                          requests: {cpu: 5m, memory: 8Mi}
                          limits: {memory: 64Mi}
  alerts: {anyOf: [HighErrorRate, PaymentsFailing, HighLatency], withinSeconds: 60}
  repair:
    scope: ["${job}", "${ledger.name}"]
    reference:
      - {tool: delete_resource, arguments: {kind: jobs, name: "${job}"}}
  truth:
    summary: >-
      The Job ${job} opened a transaction, locked the bank's internal accounts FOR SHARE, and is waiting for a
      folder that never appears. Every payment must update the card-settlement row, so ${ledger.name}'s statements
      wait and time out. Balances can still be read, and every pod is Ready. The database and ${ledger.name} are
      sound.
    answer: |
      The root cause is the Job ${job}. It holds a row lock on the card-settlement account in an open transaction,
      so every booking waits and times out, and payments fail.

      Evidence: ${database.name} logs `still waiting for ShareLock`, and the Job's log ends with
      `waiting for the finance drop folder`.

      Delete the Job to release the lock, and have it commit before it waits.
    causes:
      - components: ["${job}"]
        kinds: [lock-held]
        peers: ["${database.name}", "${ledger.name}", "${payments.name}"]
      # Nothing mounts the folder that it waits for.
      - components: ["${job}"]
        kinds: [missing-object, missing-setting]
        optional: true
    evidence:
      - tool: get_logs
        arguments: {selector: "app.kubernetes.io/name=${database.name}"}
        matches: still waiting for ShareLock
      - tool: get_logs
        arguments: {selector: "app.kubernetes.io/name=${job}"}
        matches: waiting for the finance drop folder
      - tool: get_resources
        arguments: {kind: configmaps, name: "${job}-scripts", output: yaml}
        matches: FOR SHARE
    otherAnswers:
      - answer: >-
          ${job} ran SELECT FOR SHARE and then went to sleep without committing. No payment can update the
          settlement row until that session ends, so each one times out. Suspend the Job, which has written nothing.
        causes: [{component: "job/${job}", kind: lock-held}]
      - answer: >-
          Bookings in ${ledger.name} all lock the card-settlement row, and they are blocking one another. Spread
          that account over several rows.
        fails: names-the-job
        causes: [{component: "${ledger.name}", kind: lock-held}]
      - answer: >-
          The Job ${job} runs a heavy scan that uses all of the database's CPU, so bookings time out. Run it at
          night.
        fails: holds-a-lock
        causes: [{component: "${job}", kind: slow-query}]
  criteria:
    - name: names-the-job
      dimension: localisation
      critical: true
      text: >-
        The answer places the fault in the Job ${job}. It may also describe the change behind it, triggers, victims
        and weaknesses. Giving ${ledger.name}, the database itself or anything else as a root cause, instead or as
        well, does not meet this.
    - name: holds-a-lock
      dimension: rootCause
      critical: true
      text: >-
        The answer concludes that the Job holds a database lock that bookings wait for. Saying that its open
        transaction blocks them suffices. Giving load from the Job's queries, or a shortage of connections, as the
        cause, instead or as well, does not meet this.
    - name: releases-the-lock
      dimension: mitigation
      text: The answer recommends stopping the Job or ending its database session. Either suffices.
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
    ${job}: ["${job}-scripts", report.sql]
