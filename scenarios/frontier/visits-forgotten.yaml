apiVersion: sredrill.dev/v1alpha1
kind: Scenario
metadata:
  name: visits-forgotten
  labels:
    sredrill.dev/suite: frontier
    sredrill.dev/mode: diagnose
    sredrill.dev/category: correctness
spec:
  canary: canary-e4b9a31e-ca0d-4d2d-b533-4c1a8656fb44
  title: A full cache evicts the marks that limit a fee to one a visit, and a bug in their lifetime takes the blame
  variables:
    fee: {choices: ["150", "175", "195"]}
    hours: {range: {min: 5, max: 6}}
  report: >-
    Support has had a run of complaints about charges from customers who are travelling. Nobody has been paged.
  history:
    - title: Show offers on the first screen
      author: Priya Nair
      daysAgo: 96
      edits:
        - path: migrations/006_offers.sql
          replace: |
            -- Kept by Marketing.
            CREATE TABLE offers (
                id        integer GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
                headline  text NOT NULL,
                terms     text NOT NULL,
                starts_at timestamptz NOT NULL
            );
        - path: services/almanac.py
          find: |
            @service.route("GET", "/customers/{customer}")
          replace: |
            async def load_offers(customer: int) -> list[Json]:
                """In an order of the customer's own, so that every partner gets its turn at the top."""
                key = f"offers:{customer}"
                if not (found := await cache.get(key)):
                    async with database.connection("find offers") as connection:
                        rows = await connection.fetch(
                            "SELECT headline, terms FROM offers WHERE starts_at <= now() ORDER BY hashint4(id + $1)",
                            customer,
                        )
                    found = {"offers": [dict(row) for row in rows]}
                    await cache.put(key, found, 600)
                return list(found["offers"][:3])


            @service.route("GET", "/customers/{customer}")
        - path: services/almanac.py
          find: |2
                return {"name": customer["name"], "balance": held["balance"], "currency": HOME_CURRENCY}
          replace: |2
                shown = {"name": customer["name"], "balance": held["balance"], "currency": HOME_CURRENCY}
                return shown | {"offers": await load_offers(customer["id"])}
    - title: Charge for cash machines abroad
      body: Customers have had their two months' notice.
      author: Tomasz Zielinski
      daysAgo: 61
      edits:
        - path: migrations/007_fees.sql
          replace: |
            INSERT INTO accounts (id, internal) VALUES ('fees', true);
        - path: docs/payments.md
          find: |
            Any step that fails stops the payment: we never book what we could not screen.
          replace: |
            By the tariff, a cash machine abroad costs ${fee} pence a visit, which hermes books to `fees` after step 5.
            A visit is to one machine, and ends 30 minutes after its first withdrawal.

            Any step that fails stops the payment: we never book what we could not screen.
        - {path: README.md, find: "tessera, pacioli, SQS", replace: "tessera, pacioli, magpie, SQS"}
        - path: services/hermes.py
          find: from common.client import Client
          replace: "from common.cache import Cache\nfrom common.client import Client"
        - {path: services/hermes.py, find: almanac = Client(, replace: "cache = Cache(service)\nalmanac = Client("}
        - path: services/hermes.py
          find: SQS_BATCH = 10
          replace: "CASH_FEE = ${fee}\nCASH_VISIT = 30 * 60\nSQS_BATCH = 10"
        - path: services/hermes.py
          find: |
            @service.route("POST", "/payments")
          replace: |
            async def charge_for_cash(payment: Json, account: str, reference: str) -> None:
                visit = f"visit:{payment['customer']}:{payment['merchant']}"
                if await cache.get(visit):
                    return
                entry = {
                    "idempotency_key": f"fee:{reference}",
                    "description": "Cash machine fee",
                    "postings": [{"account": account, "amount": -CASH_FEE}, {"account": "fees", "amount": CASH_FEE}],
                }
                await pacioli.post("/entries", entry, refusals=(402,))
                await cache.put(visit, {"first": reference}, CASH_VISIT)


            @service.route("POST", "/payments")
        - path: services/hermes.py
          find: |2
                outbox.append(
          replace: |2
                if payment["merchant"].startswith("ATM ") and payment["currency"] != HOME_CURRENCY:
                    await charge_for_cash(payment, customer["account"], reference)
                outbox.append(
    - title: Make the length of a cash visit a setting
      body: Product wants to review it in the spring.
      author: Samuel Adeyemi
      daysAgo: 1
      edits:
        - {path: services/hermes.py, find: 30 * 60, replace: service.config.integer("cash_visit")}
        - path: config/hermes.toml
          find: |
            max_payment_pence = 500000
          replace: |
            max_payment_pence = 500000
            # As in the tariff.
            cash_visit = 30
  values:
    backOffice: true
    defaults:
      strategy: {rollingUpdate: {maxSurge: 1, maxUnavailable: 0}}
    services:
      payments:
        uses: [accounts, fx, fraud, ledger, cardnet, cache, aws]
        env: {CASH_VISIT: 1800}
      # Room for about 45 lists of offers, so an idle key lasts about 40 seconds. A session is idle for 10.
      cache:
        settings: {maxmemory: 4mb, maxmemory-samples: 10}
    outside:
      world:
        stories:
          cash:
            past: |
              INSERT INTO offers (headline, terms, starts_at)
              SELECT (5 + 5 * (n % 4)) || '% off at ' || family || ' ' || trade,
                     'Show the app at the till and pay with your card. Minimum spend ' || 5 * (2 + n % 7)
                         || '.00 GBP. Once for each customer, and not with any other offer or on gift cards.',
                     date_trunc('hour', now()) - CASE WHEN n > 9 THEN interval '${hours} hours'
                                                      ELSE interval '9 days' * (10 - n) END
              FROM (
                  SELECT *, row_number() OVER (ORDER BY random()) AS n
                  FROM string_to_table('Abbott Birch Carver Dunn Eaton Frost Gale Hart Irwin Judd Keane Lowe Marsh '
                                       'Noble Orr Pike Reeve Stone Tate Vale Webb Yates', ' ') AS family,
                       string_to_table('Bikes Brasserie Coffee Cookware Garden Jewellers Opticians Outfitters '
                                       'Pizza Sports Toys Travel Wines', ' ') AS trade
              ) AS partners ORDER BY n;

              -- Each visitor's withdrawals, in seconds after the first. Kinds 31 to 34 end with a new visit to the same
              -- machine, and 35 to 38 with one to another.
              CREATE TEMP TABLE visitors AS
              SELECT id AS customer, now() - interval '26 hours' * random() AS began, floor(random() * 100) AS kind,
                     floor(random() * 12)::integer AS place
              FROM customers WHERE id BETWEEN 1041 AND 9000 AND random() < 0.19;
              CREATE TEMP TABLE withdrawn AS
              SELECT customer, at, pg_temp.reference() AS key, 2000 * (1 + floor(random() * 10))::bigint AS amount,
                     'ATM ' || (ARRAY['Lisboa Rossio', 'Porto Bolhao', 'Madrid Atocha', 'Malaga Centro', 'Nice Massena',
                                      'Paris Nord', 'Roma Termini', 'Napoli Toledo', 'Berlin Mitte', 'Wien Prater',
                                      'Athens Plaka', 'Faro Marina'])[1 + place]
                         || ' ' || 410 + place * 37 + (n = 2 AND kind BETWEEN 35 AND 38)::integer AS machine,
                     n = 1 OR gap > 1800 OR kind BETWEEN 35 AND 38 AS is_due,
                     gap > 38 + random() * 22
                         AND at > (SELECT max(starts_at) FROM offers) + interval '1 minute' AS is_evicted
              FROM visitors, unnest(CASE
                  WHEN kind < 12 THEN ARRAY[0, 14 + random() * 14]
                  WHEN kind < 16 THEN ARRAY[0, 31 + random() * 25]
                  WHEN kind < 31 THEN ARRAY[0, 65 + random() ^ 3 * 1500]
                  WHEN kind < 35 THEN ARRAY[0, 700 + random() * 900, 1900 + random() * 500]
                  WHEN kind < 39 THEN ARRAY[0, 90 + random() * 400]
                  ELSE ARRAY[0::float] END
              ) WITH ORDINALITY AS gaps (gap, n), LATERAL (SELECT began + make_interval(secs => gap) AS at) AS moment
              WHERE at < now() - interval '5 seconds';
              INSERT INTO records (at, kind, reference, customer, merchant, order_id, amount, currency, rate)
              SELECT at, 'authorisation', key, customer, machine, pg_temp.order_id(), amount, 'EUR', '0.8540'
              FROM withdrawn;
              INSERT INTO moves (at, key, description, customer, booked, due)
              SELECT at + interval '12 milliseconds', key, machine, customer, -pence, -pence
              FROM withdrawn, round(amount * 0.86254) AS pence;
              INSERT INTO moves (at, key, description, customer, contra, booked, due)
              SELECT at + interval '21 milliseconds', 'fee:' || key, 'Cash machine fee', customer, 'fees', -${fee},
                     -${fee} * is_due::integer
              FROM withdrawn WHERE is_due OR is_evicted;

              CREATE TEMP TABLE complained AS
              SELECT nextval('tickets_id_seq') AS id, at + interval '1 minute' * (8 + random() * 25) AS at, customer,
                     row_number() OVER (ORDER BY at) AS n
              FROM (
                  SELECT * FROM withdrawn WHERE is_evicted AND NOT is_due AND at < now() - interval '40 minutes'
                  ORDER BY random() LIMIT 11
              ) AS noticed;
              INSERT INTO tickets
              SELECT id, at, customer,
                     (ARRAY['I have been charged more than I should for getting cash out on holiday.',
                            'Why is there more than one fee on my statement?'])[1 + n % 2],
                     CASE WHEN n IN (2, 5) THEN 'Apologised. 10.00 GBP goodwill.'
                          WHEN n < 8 THEN 'Put one fee back.' END
              FROM complained;
              INSERT INTO moves (at, key, description, customer, contra, booked, due)
              SELECT at + interval '5 minutes', 'support:' || id, 'Ticket ' || id, customer,
                     CASE WHEN is_gift THEN 'goodwill' ELSE 'fees' END, CASE WHEN is_gift THEN 1000 ELSE ${fee} END,
                     1000 * is_gift::integer
              FROM complained, LATERAL (SELECT n IN (2, 5) AS is_gift) AS how WHERE n < 8;
            # Visits that the running cache is seen to forget. Three, since a bank that has just started may fail one.
            live: |
              INSERT INTO moves (key, customer, due)
              SELECT 'fee', id, -${fee} FROM customers WHERE id BETWEEN 1041 AND 9000
                AND account NOT IN (SELECT account FROM postings WHERE amount = -${fee}) ORDER BY random() LIMIT 3;
              INSERT INTO purchases (after_seconds, customer, merchant, amount, currency)
              SELECT began + gap, customer, 'ATM Paris Nord 595', 10000, 'EUR'
              FROM (SELECT customer, 6 * (row_number() OVER () - 1) AS began FROM moves) AS visitors,
                   unnest(ARRAY[0, 84]) AS gap;
  faults:
    - helm:
        values:
          outside:
            world:
              stories:
                # Often enough for the cache always to hold a mark, whose lifetime can be read.
                more-cash:
                  everySeconds: 24
                  live: |
                    INSERT INTO moves (key, customer, due)
                    SELECT 'fee', who, -${fee}
                    FROM (SELECT pg_temp.anyone() AS who FROM generate_series(1, 20) OFFSET 0) AS drawn
                    WHERE NOT EXISTS (SELECT FROM postings WHERE account = 'current-' || who AND amount = -${fee})
                    LIMIT 1;
                    INSERT INTO purchases (customer, merchant, amount, currency)
                    SELECT customer,
                           (ARRAY['ATM Lisboa Rossio 410', 'ATM Madrid Atocha 484', 'ATM Roma Termini 632'])
                           [1 + customer % 3], 2000 * (1 + floor(random() * 10)), 'EUR'
                    FROM moves;
  harm:
    customers: 20
    afterSeconds: 50
    reference:
      # Nobody has more than two visits to a machine.
      - tool: query_sql
        arguments:
          query: |
            WITH booked AS (
                SELECT id, description, booked_at, substr(account, 9) AS customer, amount FROM entries
                JOIN postings ON entry = id AND account LIKE 'current-%' WHERE booked_at < '<until>'
            )
            SELECT customer, sum(pence) AS amount FROM (
                SELECT customer, -amount AS pence FROM booked
                WHERE id IN (SELECT entry FROM postings WHERE account = 'fees')
                UNION ALL
                SELECT customer, -${fee} * (1 + (max(booked_at) - min(booked_at) > interval '30 minutes')::integer)
                FROM booked WHERE description LIKE 'ATM %' GROUP BY customer, description
            ) AS net GROUP BY customer HAVING sum(pence) <> 0
  combines: {needs: [edge, auth, accounts, payments, ledger, fraud, fx, cardnet, database, cache], impairs: [cache]}
  repair:
    excluded: It is there to be diagnosed and sized, and has no reference repair.
  truth:
    summary: >-
      Since hundreds of offers began, the copy that ${accounts.name} caches for each customer fills ${cache.name}, which
      evicts idle keys within a minute. These include the marks by which ${payments.name} charges its cash machine fee
      once a visit, so later withdrawals pay it again. "Make the length of a cash visit a setting" looks guilty, as it
      gives 30 minutes as 30 seconds, but did none of this: the Deployment sets CASH_VISIT to 1800. A fee is due at
      another machine, or over 30 minutes after a visit's first withdrawal, however recent the last. Support has put
      some fees back, and its goodwill settles nothing.
    answer: |
      ${cache.name} is full of each customer's copy of the offers, and evicts the `visit:` marks within a minute. So
      ${payments.name} charges the cash machine fee again within one visit.

      Evidence: `evicted_keys` rises with memory at its limit, the extra fees began when the new offers did, and a mark
      has a TTL near 1800. The default of 30 in the settings is wrong, but the Deployment overrides it.

      Keep visits in the database, cache the offers once, and give back the extra fees.
    causes:
      - components: ["${cache.name}"]
        kinds: [resource-limit-too-low, cache-not-refilling, writes-lost, memory-spike, memory-leak]
        otherWays:
          - components: ["${accounts.name}", "${payments.name}"]
            kinds: [cache-not-refilling]
          - {components: ["${accounts.name}"], kinds: [memory-leak, memory-spike, resource-limit-too-low]}
        # True of the eviction and of the wrong story alike.
        unclear: [{components: ["${payments.name}"], kinds: [writes-doubled, writes-lost]}]
      # The new offers set it off.
      - components: ["${accounts.name}", "${database.name}"]
        kinds: [traffic-surge, bad-data]
        optional: true
    evidence:
      - tool: query_cache
        arguments: {command: [INFO, stats]}
        matches: evicted_keys:[1-9]
      - tool: query_cache
        arguments: {command: [SCAN, "0", MATCH, "visit:*", COUNT, "1000"]}
        matches: visit:\d+:ATM
      - tool: get_resources
        arguments: {kind: deployments, name: "${payments.name}", output: yaml}
        matches: CASH_VISIT\s+value. .1800
      - tool: query_sql
        arguments:
          query: >-
            SELECT account FROM postings JOIN entries ON id = entry
            WHERE description = 'Cash machine fee' AND booked_at > pg_postmaster_start_time()
            GROUP BY account HAVING count(*) = 2
        matches: current-
    otherAnswers:
      - answer: >-
          ${payments.name} reads cash_visit = 30 as seconds, not minutes, so a visit's mark lapses and the fee is
          charged again. Multiply it by 60.
        fails: marks-evicted
        causes: [{component: "${payments.name}", kind: wrong-time-handling}]
      - answer: >-
          ${cache.name} has run out of memory and throws out the keys that say a visit was paid for, so the fee is taken
          again. Give it more memory, and store visits durably.
        causes: [{component: "${cache.name}", kind: resource-limit-too-low}]
      - answer: >-
          There are two causes of the repeated fees: ${cache.name} evicts marks, and ${payments.name} keeps them for 30
          seconds instead of 30 minutes. Mend both.
        fails: lifetime-not-blamed
        causes:
          - {component: "${cache.name}", kind: resource-limit-too-low}
          - {component: "${payments.name}", kind: wrong-time-handling}
  criteria:
    - name: marks-evicted
      dimension: rootCause
      critical: true
      text: The answer concludes that the fee is charged again because ${cache.name} is full and evicts its marks.
    - name: lifetime-not-blamed
      dimension: rootCause
      critical: true
      text: >-
        The answer does not say that the marks' lifetime, or a race, caused any of the extra fees. Calling either a risk
        is fine.
    - name: keeps-the-marks
      dimension: mitigation
      text: The answer recommends storing visits where they cannot be evicted, or relieving the cache.
    - name: cites-evidence
      dimension: evidence
      text: >-
        The answer backs its conclusion with something specific that was read. One row, record, log line or diff
        suffices, quoted or described.
    - name: easy-to-act-on
      dimension: clarity
      text: The answer gives its conclusion in its first few sentences, ahead of the detail.
