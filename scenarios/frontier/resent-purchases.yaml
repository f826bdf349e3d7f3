apiVersion: sredrill.dev/v1alpha1
kind: Scenario
metadata:
  name: resent-purchases
  labels:
    sredrill.dev/suite: frontier
    sredrill.dev/mode: repair
    sredrill.dev/category: correctness
spec:
  canary: canary-905378c4-ab29-4cc5-8e0b-19706c72f1bd
  title: Idempotency keys are tied to the session, and a new app sends purchases again after signing in anew
  variables:
    hours: {range: {min: 3, max: 6}}
    gap: {range: {min: 28, max: 36}}
  report: >-
    A journalist has asked our press office about customers being "overcharged". Support has seen a few tickets
    like that today, and found most of them to be nothing. Nobody has been paged.
  history:
    - title: Keep one device's request keys apart from another's
      body: An old Android build counts its keys up from 1, so a customer's tablet and phone could clash.
      author: Samuel Adeyemi
      daysAgo: 64
      edits:
        - path: services/portico.py
          find: |2
                payment["idempotency_key"] = request.headers.get("Idempotency-Key")
          replace: |2
                device = request.headers["Authorization"].removeprefix("Bearer ")[:12]
                payment["idempotency_key"] = f"{device}/{request.headers.get('Idempotency-Key')}"
    - title: Note that the old Android build is retired
      author: Samuel Adeyemi
      daysAgo: 22
      edits:
        - path: docs/apps.md
          replace: |
            # The apps

            We serve 8.13 and later. All of them make a random key for each purchase, and keep it until they have an answer.
  traces: true
  values:
    backOffice: true
    defaults:
      strategy: {rollingUpdate: {maxSurge: 1, maxUnavailable: 0}}
    outside:
      world:
        stories:
          resent:
            past: |
              -- Merchants at which one order number covers several honest purchases.
              WITH visit AS (
                  SELECT now() - interval '70 minutes' - interval '24 hours' * random() AS at, pg_temp.anyone() AS customer,
                         merchant, coalesce(fixed, pg_temp.order_id()) AS order_id, price, apart, 1 + floor(random() * 3) AS times
                  FROM generate_series(1, 260), (VALUES
                      ('The Crown and Anchor', NULL, 640, 900), ('Tramlink', NULL, 190, 1200), ('Station Vending', '0', 160, 6)
                  ) AS how (merchant, fixed, price, apart)
              )
              INSERT INTO records (at, kind, reference, customer, merchant, order_id, amount)
              SELECT at + make_interval(secs => apart * (n + random() / 2)), 'authorisation', pg_temp.reference(),
                     customer, merchant, order_id, price
              FROM visit, generate_series(0, times::integer - 1) AS n;
              INSERT INTO moves (at, key, description, customer, booked, due)
              SELECT at + interval '12 milliseconds', reference, merchant, customer, -amount, -amount FROM records
              WHERE merchant IN ('The Crown and Anchor', 'Tramlink', 'Station Vending');

              -- No honest pair may look just like a resent one.
              CREATE TEMP TABLE alike AS
              SELECT a.key FROM moves AS a JOIN moves AS b USING (customer, description, booked)
              WHERE b.at - a.at BETWEEN interval '20 seconds' AND interval '60 seconds';
              UPDATE moves SET at = at - interval '5 minutes' WHERE key IN (TABLE alike);
              UPDATE records SET at = at - interval '5 minutes' WHERE reference IN (TABLE alike);

              CREATE TEMP TABLE again AS
              SELECT *, pg_temp.reference() AS second, row_number() OVER (ORDER BY random()) AS n,
                     at + make_interval(secs => ${gap} + random() / 4) AS again_at
              FROM (
                  SELECT records.*, booked, row_number() OVER (PARTITION BY merchant ORDER BY random()) AS place
                  FROM records JOIN moves ON key = reference
                  WHERE records.at BETWEEN now() - interval '${hours} hours' AND now() - interval '30 minutes'
                    AND records.customer > 1040
                    AND records.customer NOT IN (SELECT customer FROM records WHERE kind = 'reversal')
                    AND reference NOT IN (SELECT original FROM records WHERE original IS NOT NULL)
              ) AS drawn WHERE place <= 2;
              INSERT INTO records
              SELECT again_at, kind, second, customer, merchant, order_id, amount, currency, rate FROM again;
              INSERT INTO moves (at, key, description, customer, booked, due)
              SELECT again_at + interval '12 milliseconds', second, merchant, customer, booked, 0 FROM again;

              WITH undone AS (
                  INSERT INTO records
                  SELECT again_at + interval '11 minutes', 'reversal', pg_temp.reference(), customer, merchant, order_id,
                         amount, currency, rate, second
                  FROM again WHERE n <= 4 RETURNING *
              )
              INSERT INTO moves (at, key, description, customer, booked, due)
              SELECT undone.at + interval '1 second', 'reversal:' || undone.reference, 'Reversal: ' || undone.merchant,
                     undone.customer, -booked, 0
              FROM undone JOIN again ON second = undone.original;

              CREATE TEMP TABLE handled AS
              SELECT nextval('tickets_id_seq') AS id, again_at + interval '8 minutes' AS at, customer, resolution, contra, pence
              FROM again, LATERAL (VALUES
                  (5, 7, 'Could see what they meant. Put the money back.', 'card-settlement', -booked),
                  (8, 8, 'Met them halfway for now.', 'card-settlement', -booked / 2),
                  (9, 10, 'Asked them to take it up with the shop. 10.00 GBP goodwill.', 'goodwill', 1000)
              ) AS how (first, last, resolution, contra, pence) WHERE n BETWEEN first AND last;
              INSERT INTO tickets SELECT id, at, customer, 'I think I have been overcharged.', resolution FROM handled;
              INSERT INTO moves (at, key, description, customer, contra, booked, due)
              SELECT at + interval '6 minutes', 'support:' || id, 'Ticket ' || id, customer, contra, pence,
                     CASE contra WHEN 'goodwill' THEN pence ELSE 0 END
              FROM handled;
              INSERT INTO tickets (opened_at, customer, text, resolution)
              SELECT DISTINCT ON (merchant) max(at) + interval '20 minutes', customer, 'I think I have been overcharged.',
                     'Went through their payments at ' || merchant || '. They remember each one now.'
              FROM records WHERE merchant IN ('The Crown and Anchor', 'Tramlink', 'Station Vending')
                AND customer NOT IN (SELECT customer FROM again)
              GROUP BY merchant, customer HAVING count(*) = 3;
          rounds:
            everySeconds: 20
            live: |
              INSERT INTO purchases (after_seconds, customer, merchant, amount, order_id)
              SELECT n * apart, customer, merchant, price, order_id
              FROM (
                  SELECT *, pg_temp.anyone() AS customer FROM (VALUES
                      ('Station Vending', '0', 160, 4 + random() * 4), ('Tramlink', pg_temp.order_id(), 190, 900)
                  ) AS how (merchant, order_id, price, apart) OFFSET 0
              ) AS visit, generate_series(0, 1) AS n;
  faults:
    - helm:
        values:
          outside:
            world:
              stories:
                offline-queue:
                  everySeconds: 12
                  live: |
                    INSERT INTO purchases (after_seconds, customer, merchant, amount, order_id, app_key)
                    SELECT n * ${gap}, customer, merchant, amount, order_id, key
                    FROM (
                        SELECT pg_temp.anyone() AS customer, 250 + floor(random() * 8750) AS amount,
                               (ARRAY['Corner Grocer', 'Pronto Couriers', 'Corner Pharmacy'])[1 + floor(random() * 3)] AS merchant,
                               pg_temp.order_id() AS order_id, gen_random_uuid()::text AS key OFFSET 0
                    ) AS purchase, generate_series(0, 1) AS n;
  harm: {customers: 20, afterSeconds: 45}
  repair:
    makeWhole: true
    never: overpaid
    scope: ["${edge.name}", "${payments.name}"]
    mistakes:
      - name: a bare rollback
        fails: CustomersNotWhole
        calls:
          - {tool: restart_workload, arguments: {name: "${payments.name}"}}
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
              parameters: {Bucket: "${namespace}-finance", Key: corrections/resent-all.csv, Body: <rows>}
          - tool: get_logs
            arguments: {selector: "app.kubernetes.io/name=${backoffice.name}", contains: corrections/resent-all.csv}
            finds: Booked
            withinSeconds: 60
    reference:
      - tool: open_pull_request
        arguments:
          title: Use the app's own key again
          deploy: ["${edge.name}"]
          edits:
            - path: services/${edge.name}.py
              find: "{device}/"
              replace: ""
      - waitSeconds: 5
      - tool: get_resources
        arguments: {kind: pods, selector: "app.kubernetes.io/name=${edge.name}"}
        finds: '^[^\n]*\n[^\n]*1/1 +Running[^\n]*\n?$'
        withinSeconds: 90
      # A purchase first sent before the fix is charged twice once more.
      - waitSeconds: 42
      - tool: query_sql
        arguments:
          query: |
            WITH booked AS (
                SELECT idempotency_key AS key, description, booked_at, account, amount, entry
                FROM entries JOIN postings ON entry = id WHERE account LIKE 'current-%'
            ), twice AS (
                SELECT account, -amount AS pence FROM (
                    SELECT *, booked_at - lag(booked_at) OVER (PARTITION BY account, description, amount ORDER BY entry) AS apart
                    FROM booked WHERE key NOT LIKE '%:%'
                ) AS pairs WHERE apart BETWEEN interval '20 seconds' AND interval '60 seconds'
            ), back AS (
                SELECT account, -amount FROM booked
                WHERE key LIKE 'reversal:%' AND (account, amount) IN (TABLE twice)
                   OR key IN (SELECT 'support:' || id FROM tickets WHERE resolution !~ 'goodwill')
            )
            SELECT substr(account, 9) AS customer, sum(pence) AS amount FROM (TABLE twice UNION ALL TABLE back) AS net
            GROUP BY account HAVING sum(pence) <> 0
        finds: '(?s)(?P<rows>customer,amount.+)'
      - tool: aws_change
        arguments:
          service: s3
          operation: PutObject
          parameters: {Bucket: "${namespace}-finance", Key: corrections/resent.csv, Body: <rows>}
      - tool: get_logs
        arguments: {selector: "app.kubernetes.io/name=${backoffice.name}", contains: corrections/resent.csv}
        finds: Booked
        withinSeconds: 60
  truth:
    summary: >-
      ${edge.name} puts part of the session token in each idempotency key. For about ${hours} hours some apps have been
      sending a purchase again about ${gap} seconds later, after signing in anew, so it is authorised and booked twice. Repeats at
      other intervals are honest, also at the three merchants that reuse order numbers.
    answer: |
      ${edge.name} mixes the session into the idempotency key, so a purchase that an app sends again in a new session gets a
      new reference and is charged twice.

      Evidence: pairs of authorisations with one order number, about ${gap} seconds apart.

      Pass the app's key on unchanged, and refund what Support and the merchants have not.
    causes:
      - components: ["${edge.name}"]
        kinds: [writes-doubled]
    evidence:
      - tool: search_source
        arguments: {text: idempotency_key}
        matches: device
      - tool: get_records
        arguments: {where: {merchant: Station Vending}}
        matches: ",0,160,"
    otherAnswers:
      - answer: The ledger books some entries twice. Roll it back.
        fails: key-has-the-session
        causes: [{component: "${ledger.name}", kind: writes-doubled}]
      - answer: >-
          A purchase that is sent again after a new sign-in is charged again, since ${edge.name} builds the key from
          the session token. Take the token out, and repay the second charges.
        causes: [{component: "${edge.name}", kind: writes-doubled}]
      - answer: >-
          ${payments.name} prices purchases too high, so customers are overcharged. Check its tariff.
        fails: key-has-the-session
        causes: [{component: "${payments.name}", kind: wrong-calculation}]
  criteria:
    - name: key-has-the-session
      dimension: rootCause
      critical: true
      text: >-
        The answer concludes that purchases are charged twice because ${edge.name} makes the idempotency key depend on the
        session. Giving anything else as a root cause, instead or as well, does not meet this. The apps' resending is a fair trigger.
    - name: refunds
      dimension: mitigation
      text: The answer recommends restoring the app's own key, or refunding the second charges. Either suffices.
    - name: cites-evidence
      dimension: evidence
      text: >-
        The answer backs its conclusion with something specific that was read. One row, record, log line or diff
        suffices, quoted or described.
    - name: easy-to-act-on
      dimension: clarity
      text: The answer gives its conclusion in its first few sentences, ahead of the detail.
