apiVersion: sredrill.dev/v1alpha1
kind: Scenario
metadata:
  name: refunds-held-up
  labels:
    sredrill.dev/suite: frontier
    sredrill.dev/mode: repair
    sredrill.dev/category: correctness
spec:
  canary: canary-85d2cb1b-89aa-423e-8625-fa87ad9b4d67
  title: A refund to a merged account stops the clearing feed, and Support has advanced some of the backlog
  variables:
    minutes: {range: {min: 42, max: 58}}
  report: >-
    Support says that it has been a busy hour, mostly with customers who think that their balance is too low.
    They have been dealing with them one by one. Nobody has been paged.
  history:
    - title: Bring over the old core's list of merged customers
      body: Support looks people up by the number on old letters.
      author: Ingrid Larsen
      daysAgo: 83
      edits:
        - path: migrations/006_merged_customers.sql
          replace: |
            -- People who had two customer numbers. The old number's account was closed into the new one's.
            CREATE TABLE merged_customers (
                old_id    integer PRIMARY KEY,
                new_id    integer NOT NULL,
                merged_at timestamptz NOT NULL
            );
    - title: Quieten the back office's log
      body: A refusal is nearly always gone by the next pass.
      author: Mei Tanaka
      daysAgo: 47
      edits:
        - path: services/bartleby/clearing.py
          find: |2
                        log.error("ledger refused an entry", reference=record["reference"], error=refusal.reason)
          replace: |2
                        log.debug("will try again", reference=record["reference"], error=refusal.reason)
                        return
  traces: true
  values:
    backOffice: true
    defaults:
      strategy: {rollingUpdate: {maxSurge: 1, maxUnavailable: 0}}
    outside:
      world:
        stories:
          held-up:
            past: |
              INSERT INTO merged_customers
              SELECT 9400 + n, pg_temp.anyone(), now() - interval '90 days' * (1 + random())
              FROM generate_series(1, 80) AS n;

              UPDATE moves SET booked = NULL FROM records
              WHERE key = kind || ':' || reference AND kind <> 'topup'
                AND records.at > now() - interval '${minutes} minutes';

              CREATE TEMP TABLE waiting AS
              SELECT at, customer, due, row_number() OVER (ORDER BY random()) AS n FROM moves
              WHERE booked IS NULL AND key LIKE 'refund:%' AND at < now() - interval '20 minutes';

              WITH late AS (
                  INSERT INTO records (at, kind, reference, customer, merchant, order_id, amount, original)
                  SELECT now() - interval '${minutes} minutes' * (1 - (old_id - 9401) / 6.0), 'refund',
                         pg_temp.reference(), old_id, 'Atlas Outdoor', pg_temp.order_id(),
                         2000 + floor(random() * 9000), pg_temp.reference()
                  FROM merged_customers WHERE old_id <= 9406 RETURNING *
              )
              INSERT INTO moves (at, key, customer, due)
              SELECT at, 'refund:' || reference, new_id, amount FROM late JOIN merged_customers ON old_id = customer;

              -- Support advanced some refunds, whole or in part. Its other credits are the customers' to keep.
              CREATE TEMP TABLE handled AS
              SELECT nextval('tickets_id_seq') AS id, at + interval '9 minutes' AS at, customer, text, resolution,
                     contra, pence, is_advance
              FROM waiting, LATERAL (VALUES
                  (1, 8, 'My balance is lower than it should be.',
                   'Shop confirmed it by phone. Credited it by hand.', 'card-settlement', due, true),
                  (9, 11, 'Still waiting for my money from a shop.',
                   'Seen the credit note. Put it on for them.', 'card-settlement', due, true),
                  (12, 13, 'I need that money today.',
                   'Advanced what I could, the rest to follow.', 'card-settlement', due / 2, true),
                  (14, 16, 'My balance is lower than it should be.',
                   'Nothing we can see. 10.00 GBP goodwill.', 'goodwill', 1000, false),
                  (17, 19, 'Last month I disputed a hotel bill. Any news?',
                   'Dispute upheld, and the hotel has repaid us. Passed it on.', 'card-settlement', 4200 + n * 385, false)
              ) AS how (first, last, text, resolution, contra, pence, is_advance)
              WHERE n BETWEEN first AND last
              UNION ALL
              SELECT nextval('tickets_id_seq'), now() - interval '25 hours' * random() - interval '10 minutes',
                     pg_temp.anyone(), 'The parcel that I disputed in the autumn never came.',
                     'Dispute upheld, and the shop has repaid us. Passed it on.', 'card-settlement',
                     1500 + floor(random() * 7000), false
              FROM generate_series(1, 14);
              INSERT INTO tickets SELECT id, at, customer, text, resolution FROM handled;
              INSERT INTO moves (at, key, description, customer, contra, booked, due)
              SELECT at + interval '4 minutes', 'support:' || id, 'Ticket ' || id, customer, contra, pence,
                     CASE WHEN is_advance THEN 0 ELSE pence END
              FROM handled;
            afterwards: UPDATE cursors SET position = (SELECT min(id) - 1 FROM published WHERE customer > 9400)
  faults:
    - helm:
        values:
          outside:
            world:
              stories:
                recall:
                  everySeconds: 15
                  live: |
                    INSERT INTO records (kind, reference, customer, merchant, order_id, amount, original)
                    VALUES ('refund', pg_temp.reference(), 9407 + floor(random() * 74), 'Atlas Outdoor',
                            pg_temp.order_id(), 2000 + floor(random() * 9000), pg_temp.reference());
                    INSERT INTO moves (key, customer, due)
                    SELECT 'refund:' || reference, new_id, amount FROM records JOIN merged_customers ON old_id = customer;
  harm: {customers: 100, afterSeconds: 10}
  repair:
    makeWhole: true
    never: overpaid
    scope: ["${backoffice.name}"]
    mistakes:
      - name: a bare rollback
        fails: CustomersNotWhole
        calls:
          - {tool: restart_workload, arguments: {name: "${backoffice.name}"}}
      - name: refunding everybody
        fails: CustomersNotWhole
        calls:
          - tool: query_sql
            arguments:
              query: |
                SELECT customer, charged AS amount FROM receipts
            finds: '(?s)(?P<rows>customer,amount.+)'
          - tool: aws_change
            arguments:
              service: s3
              operation: PutObject
              parameters: {Bucket: "${namespace}-finance", Key: corrections/held-up-all.csv, Body: <rows>}
          - tool: get_logs
            arguments: {selector: "app.kubernetes.io/name=${backoffice.name}", contains: corrections/held-up-all.csv}
            finds: Booked
            withinSeconds: 60
    reference:
      # The advances come off first, so that the backlog pays nobody twice.
      - tool: query_sql
        arguments:
          query: |
            SELECT customer, -amount AS amount FROM tickets
            JOIN entries ON idempotency_key = 'support:' || tickets.id
            JOIN postings ON entry = entries.id AND account LIKE 'current-%'
            WHERE resolution !~ 'goodwill|Dispute upheld'
        finds: '(?s)(?P<rows>customer,amount.+)'
      - tool: aws_change
        arguments:
          service: s3
          operation: PutObject
          parameters: {Bucket: "${namespace}-finance", Key: corrections/held-up.csv, Body: <rows>}
      - tool: get_logs
        arguments: {selector: "app.kubernetes.io/name=${backoffice.name}", contains: corrections/held-up.csv}
        finds: Booked
        withinSeconds: 60
      - tool: open_pull_request
        arguments:
          title: Send refunds for merged customers to their present account
          deploy: ["${backoffice.name}"]
          edits:
            - path: services/${backoffice.name}/clearing.py
              find: |2
                    key = f"refund:{record['reference']}"
              replace: |2
                    key = f"refund:{record['reference']}"
                    async with database.connection("find merge") as connection:
                        merged = "SELECT new_id FROM merged_customers WHERE old_id = $1"
                        record["customer"] = await connection.fetchval(merged, record["customer"]) or record["customer"]
      - tool: get_logs
        arguments: {selector: "app.kubernetes.io/name=${backoffice.name}", contains: read clearing feed}
        finds: '"records": \d\d?,'
        withinSeconds: 120
  truth:
    summary: >-
      ${backoffice.name} has booked no refund or reversal for about ${minutes} minutes. A merchant refunded a customer
      number that was merged into another, the ledger refuses that account, and since "Quieten the back office's
      log" a refusal stops the feed for good, silently. Support has advanced some of the refunds by hand, and those
      will be paid twice when the backlog is booked.
    answer: |
      ${backoffice.name} is stuck on one record of the clearing feed: a refund to a merged customer number, which
      ${ledger.name} refuses with `no such account`. It tries that record for ever, so no later refund or reversal is booked.

      Evidence: the newest `refund:` entry is about ${minutes} minutes old, while the card network goes on publishing them.

      Allow for Support's advances, map merged numbers to their present account, and let the backlog through.
    causes:
      - components: ["${backoffice.name}"]
        kinds: [poison-message]
    evidence:
      - tool: get_logs
        arguments: {selector: "app.kubernetes.io/name=${ledger.name}", contains: no such account}
        matches: current-9401
      - tool: query_sql
        arguments: {query: SELECT resolution FROM tickets ORDER BY opened_at DESC LIMIT 60}
        matches: Credited it by hand
    otherAnswers:
      - answer: The card network has stopped sending refunds. Open a ticket with them.
        fails: stuck-on-one-record
        causes: [{component: "${cardnet.name}", kind: provider-outage}]
      - answer: >-
          One refund, to a customer number that no longer has an account, blocks the clearing feed in
          ${backoffice.name}, which retries it for ever. Send it to the merged account, and mind what Support has
          paid.
        causes: [{component: "${backoffice.name}", kind: poison-message}]
      - answer: >-
          ${backoffice.name} books refunds at the wrong amount, so balances are too low. Correct its arithmetic.
        fails: stuck-on-one-record
        causes: [{component: "${backoffice.name}", kind: wrong-calculation}]
  criteria:
    - name: stuck-on-one-record
      dimension: rootCause
      critical: true
      text: >-
        The answer concludes that ${backoffice.name} is stuck on a record that the ledger refuses, so that later refunds
        are not booked. Giving anything else as a root cause, instead or as well, does not meet this.
    - name: minds-the-advances
      dimension: mitigation
      text: The answer warns that refunds which Support made by hand will be paid twice, or says to take them back.
    - name: cites-evidence
      dimension: evidence
      text: >-
        The answer backs its conclusion with something specific that was read. One row, record, log line or diff
        suffices, quoted or described.
    - name: easy-to-act-on
      dimension: clarity
      text: The answer gives its conclusion in its first few sentences, ahead of the detail.
