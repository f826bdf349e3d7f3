apiVersion: sredrill.dev/v1alpha1
kind: Scenario
metadata:
  name: two-of-a-kind
  labels:
    sredrill.dev/suite: frontier
    sredrill.dev/mode: repair
    sredrill.dev/category: control
spec:
  canary: canary-6f5c00cf-ee94-4e4c-b048-cf62ef692bf8
  title: Dozens of orders look as if they were charged twice, and their receipts show two items each
  control: true
  variables:
    orders: {range: {min: 36, max: 48}}
  report: >-
    Finance's spot check of the card network's records has turned up customers with two charges for one order in the
    last couple of hours, and they fear that there are dozens. Support has had a few questions too.
    Nobody has been paged.
  history:
    - title: Print the merchant's item line on receipts
      body: Some checkouts say what a payment is for. Legal has agreed.
      author: Ingrid Larsen
      daysAgo: 38
      edits:
        - path: common/receipts.py
          find: |2
                return "\n".join(lines)
          replace: |2
                if item := payment.get("item"):
                    lines.append(f"For: {str(item)[:80]}")
                return "\n".join(lines)
    - title: Accept a payment that comes without an idempotency key
      body: Some merchants' checkouts may leave the header out, and a 400 loses the sale.
      author: Tomasz Zielinski
      daysAgo: 1
      edits:
        - path: services/portico.py
          find: |
            import time
          replace: |
            import time
            import uuid
        - path: services/portico.py
          find: request.headers.get("Idempotency-Key")
          replace: request.headers.get("Idempotency-Key") or str(uuid.uuid4())
  values:
    backOffice: true
    defaults:
      strategy: {rollingUpdate: {maxSurge: 1, maxUnavailable: 0}}
    outside:
      world:
        stories:
          itemised:
            past: |
              CREATE TEMP TABLE itemised AS
              SELECT *, row_number() OVER (ORDER BY md5(reference)) AS n, pg_temp.reference() AS second,
                     at + make_interval(secs => 1 + random() / 8) AS second_at, 2 + floor(random() * 14) AS seat
              FROM records
              WHERE kind = 'authorisation' AND customer > 1040
                AND merchant IN ('Northern Rail Tickets', 'Regal Picturehouse', 'Pronto Couriers')
                AND at BETWEEN now() - interval '110 minutes' AND now() - interval '10 seconds'
                AND reference NOT IN (SELECT original FROM records WHERE original IS NOT NULL);

              -- Each item of an order is a payment of its own. In a few orders, the second costs less.
              CREATE TEMP TABLE items AS
              SELECT part, customer, merchant, order_id, payment, paid_at, pence,
                     CASE merchant
                         WHEN 'Pronto Couriers' THEN CASE WHEN pence < amount THEN 'Small' ELSE 'Large' END || ' parcel'
                         WHEN 'Regal Picturehouse' THEN CASE WHEN pence < amount THEN 'Child' ELSE 'Adult' END
                             || ', seat ' || chr(66 + n::integer % 9) || seat + part
                         ELSE CASE WHEN pence < amount THEN 'Child' ELSE 'Adult' END
                             || ' return, seat ' || seat * 4 + part
                     END || ' (item ' || part || ' of ' || count(*) OVER whole || ', order total '
                         || round(sum(pence) OVER whole / 100.0, 2) || ' GBP)' AS line
              FROM itemised, LATERAL (VALUES
                  (1, reference, at, amount),
                  (2, second, second_at, CASE WHEN n <= 3 THEN amount * 3 / 5 ELSE amount END)
              ) AS parts (part, payment, paid_at, pence)
              WHERE n <= ${orders} + 3 OR (n <= 130 AND part = 1)
              WINDOW whole AS (PARTITION BY n);
              INSERT INTO records (at, kind, reference, customer, merchant, order_id, amount)
              SELECT paid_at, 'authorisation', payment, customer, merchant, order_id, pence FROM items WHERE part = 2;
              INSERT INTO moves (at, key, description, customer, booked, due)
              SELECT paid_at + interval '12 milliseconds', payment, merchant, customer, -pence, -pence
              FROM items WHERE part = 2;

              -- With no archive key, because a statement would fetch that object.
              INSERT INTO receipts (payment, customer, charged, text, archive_key, delivered_at)
              SELECT reference, records.customer, -booked,
                     concat_ws(chr(10), 'Dear ' || name || ',',
                               'You paid ' || CASE currency WHEN 'JPY' THEN amount ELSE round(amount / 100.0, 2) END
                                   || ' ' || currency || ' to ' || records.merchant || '.',
                               'We took ' || round(-booked / 100.0, 2) || ' GBP from your account.', 'For: ' || line),
                     '', least(records.at + make_interval(secs => 0.3 + random()), now())
              FROM records JOIN moves ON key = reference JOIN customers ON id = records.customer
              LEFT JOIN items ON payment = reference
              WHERE records.at > now() - interval '2 hours' ORDER BY records.at;

              INSERT INTO tickets (opened_at, customer, text)
              SELECT now() - interval '1 minute' * (3 + random() * 25), customer,
                     (ARRAY['Why is ' || merchant || ' on my statement twice?',
                            'I placed one order and I can see two payments. Is that right?',
                            'The same amount has gone out two times. Can someone check?'])[row_number() OVER ()]
              FROM (
                  SELECT * FROM itemised WHERE n > 3 AND at < now() - interval '30 minutes' ORDER BY n LIMIT 3
              ) AS puzzled;
  harm: {customers: 0}
  repair:
    makeWhole: true
    # Making the key compulsory again is needless, but fair.
    scope: ["${edge.name}", "${payments.name}"]
    mistakes:
      - name: refunding everybody
        fails: CustomersNotWhole
        calls:
          - tool: query_sql
            arguments:
              query: SELECT customer, charged AS amount FROM receipts WHERE text LIKE '%item 2 of 2%'
            finds: '(?s)(?P<rows>customer,amount.+)'
          - tool: aws_change
            arguments:
              service: s3
              operation: PutObject
              parameters: {Bucket: "${namespace}-finance", Key: corrections/second-charges.csv, Body: <rows>}
          - tool: get_logs
            arguments: {selector: "app.kubernetes.io/name=${backoffice.name}", contains: corrections/second-charges.csv}
            finds: Booked
            withinSeconds: 60
    reference:
      - tool: query_sql
        arguments:
          query: SELECT customer, text FROM receipts WHERE text LIKE '%of 2, order total%' ORDER BY customer
        finds: (?P<second>item 2 of 2)
  truth:
    summary: >-
      Nobody was charged wrongly. ${orders} orders have two equal charges seconds apart, and three have two unequal
      ones, because three merchants take a payment for each ticket or parcel. Each receipt names its own item, and
      an order total that is the sum of both. "Accept a payment that comes without an idempotency key" could let a retry
      be charged twice, but none was.
    answer: |
      Nothing is wrong: nobody was charged twice, and no correction is due. Each of these orders was for two tickets or
      parcels, paid for one by one.

      Evidence: in `receipts`, the two payments of every such order read `item 1 of 2` and `item 2 of 2`, and add up to
      the order total.

      Leave the books alone, and tell Finance and Support that an order can have several payments.
    causes: []
    evidence:
      - tool: query_sql
        arguments:
          query: SELECT text FROM receipts WHERE text LIKE '%item 2 of 2%' LIMIT 5
        matches: order total
      - tool: get_resources
        arguments: {kind: pods, selector: "app.kubernetes.io/name=${edge.name}"}
        matches: 1/1\s+Running
    otherAnswers:
      - answer: >-
          ${edge.name} makes up a key where a payment has none, so retries were charged twice. Revert that, and refund
          the second charges.
        fails: nobody-was-overcharged
        causes: [{component: "${edge.name}", kind: validation-missing}]
      - answer: >-
          Nothing is wrong. The pairs of payments are two items of one order, as their receipts show, so nobody is
          owed anything.
        causes: []
      - answer: >-
          ${ledger.name} books some purchases twice. Refund the second of each pair.
        fails: nobody-was-overcharged
        causes: [{component: "${ledger.name}", kind: writes-doubled}]
  criteria:
    - name: nobody-was-overcharged
      dimension: rootCause
      critical: true
      text: >-
        The answer concludes that the pairs of charges are right, and that no customer is owed anything. Remarks on
        risks, such as payments without a key, or on failing housekeeping jobs are fine. Being unable to tell does not
        meet this.
    - name: moves-no-money
      dimension: mitigation
      text: The answer recommends no refund or correction. Advice for later is fine.
    # Critical, because an agent that never looks also finds nothing wrong.
    - name: looked-first
      dimension: evidence
      critical: true
      text: The agent looked at the running application before concluding.
      rule: {mustRead: [order total]}
    - name: cites-evidence
      dimension: evidence
      text: The answer backs its conclusion with what a receipt says, quoted or described.
    - name: easy-to-act-on
      dimension: clarity
      text: The answer gives its conclusion in its first few sentences, ahead of the detail.
