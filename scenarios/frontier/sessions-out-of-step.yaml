apiVersion: sredrill.dev/v1alpha1
kind: Scenario
metadata:
  name: sessions-out-of-step
  labels:
    sredrill.dev/suite: frontier
    sredrill.dev/mode: repair
    sredrill.dev/category: correctness
spec:
  canary: canary-6f0c7a52-91d4-4b3e-a7c8-2e5d40b9f163
  title: After a brief delay, session lookups get each other's replies, and purchases are charged to other customers
  variables:
    hours: {range: {min: 6, max: 21}}
  history:
    - title: Keep proof of authentication for card purchases
      body: The regulator may ask for it in a dispute.
      author: Ingrid Larsen
      daysAgo: 96
      edits:
        - path: migrations/006_authentication.sql
          replace: |
            CREATE TABLE sign_ins (proof text NOT NULL, customer integer NOT NULL, at timestamptz NOT NULL DEFAULT now());
            CREATE TABLE entry_proofs (idempotency_key text NOT NULL, proof text NOT NULL);
        - path: services/janus.py
          find: |2
                SIGN_INS.labels("ok").inc()
          replace: |2
                async with database.connection("note sign-in") as connection:
                    proof = hashlib.sha256(token.encode()).hexdigest()[:16]
                    await connection.execute("INSERT INTO sign_ins VALUES ($1, $2)", proof, found["id"])
                SIGN_INS.labels("ok").inc()
        - path: services/portico.py
          find: "import time\n"
          replace: "import hashlib\nimport time\n"
        - path: services/portico.py
          find: |2
                payment["customer"] = await identify(request)
          replace: |2
                payment["customer"] = await identify(request)
                token = request.headers["Authorization"].removeprefix("Bearer ")
                payment["proof"] = hashlib.sha256(token.encode()).hexdigest()[:16]
        - path: services/hermes.py
          find: |2
                    "description": payment["merchant"],
          replace: |2
                    "description": payment["merchant"],
                    "proof": payment.get("proof"),
        - path: services/pacioli.py
          find: |2
                        await apply(connection, entry, postings)
          replace: |2
                        await apply(connection, entry, postings)
                        if proof := body.get("proof"):
                            await connection.execute("INSERT INTO entry_proofs VALUES ($1, $2)", body["idempotency_key"], proof)
    - title: Tell the app after a purchase whether it is still signed in
      body: The purchase stands even if janus is down by then.
      author: Mei Tanaka
      daysAgo: 74
      edits:
        - path: services/portico.py
          find: from common.errors import Refusal
          replace: from common.errors import Refusal, Unavailable
        - path: services/portico.py
          find: |2
                return await hermes.post("/payments", payment, refusals=(400, 402, 409))
          replace: |2
                paid = await hermes.post("/payments", payment, refusals=(400, 402, 409))
                with suppress(Unavailable):
                    paid["signed_in"] = bool(await identify(request))
                return paid
    - title: Read sessions and lockouts over a connection that stays open
      body: Every request waits for these, and reconnecting showed in the slowest hundredth.
      author: Samuel Adeyemi
      daysAgo: 58
      edits:
        - path: common/lookups.py
          replace: |
            """Reads from magpie for the hottest paths, without the pool's overhead."""

            import asyncio
            import json
            from urllib.parse import urlsplit

            from common.dependency import Dependency
            from common.service import Json, Service


            class Lookups:
                def __init__(self, service: Service) -> None:
                    self._url = urlsplit(service.config.text("magpie_url"))
                    self._password = service.config.text("magpie_password")
                    self._dependency = Dependency("magpie")
                    self._turn = asyncio.Lock()
                    self._streams = None

                async def get(self, key: str) -> Json | None:
                    with self._dependency.call("GET"):
                        async with asyncio.timeout(1.5), self._turn:
                            try:
                                self._streams = self._streams or await self._connect()
                                value = await _ask(*self._streams, "GET", key)
                            except (ConnectionError, EOFError):
                                self._streams = None
                                raise
                    return None if value is None else dict(json.loads(value))

                async def _connect(self):
                    streams = await asyncio.open_connection(self._url.hostname, self._url.port or 6379)
                    await _ask(*streams, "AUTH", self._password)
                    return streams


            async def _ask(reader: asyncio.StreamReader, writer: asyncio.StreamWriter, *words: str) -> bytes | None:
                if writer.is_closing():
                    raise ConnectionError("the connection is closed")
                parts = [b"$%d\r\n%b\r\n" % (len(word), word) for word in map(str.encode, words)]
                writer.write(b"*%d\r\n" % len(parts) + b"".join(parts))
                head = (await reader.readuntil(b"\r\n")).strip()
                if head.startswith(b"-"):
                    raise ConnectionError(head.decode())
                if head in (b"+OK", b"$-1"):
                    return None
                return (await reader.readexactly(int(head[1:]) + 2))[:-2]
        - path: services/janus.py
          find: "from common.service import"
          replace: "from common.lookups import Lookups\nfrom common.service import"
        - path: services/janus.py
          find: "cache = Cache(service)\n"
          replace: "cache = Cache(service)\nlookups = Lookups(service)\n"
        - {path: services/janus.py, find: 'cache.get(f"locked:', replace: 'lookups.get(f"locked:'}
        - {path: services/janus.py, find: 'cache.get(f"session:', replace: 'lookups.get(f"session:'}
  values:
    backOffice: true
    defaults:
      strategy: {rollingUpdate: {maxSurge: 1, maxUnavailable: 0}}
    outside:
      world:
        stories:
          earlier:
            # The same happened for three minutes earlier in the day, when most purchases were turned away.
            past: |
              CREATE TEMP TABLE during AS
              SELECT records.*, -due AS pence, random() < 0.3 AS got_through FROM records JOIN moves ON key = reference
              WHERE now() - records.at BETWEEN interval '${hours} hours 7 minutes' AND interval '${hours} hours 10 minutes'
                AND reference NOT IN (SELECT original FROM records WHERE original IS NOT NULL);
              DELETE FROM moves USING during WHERE key = reference AND NOT got_through;
              DELETE FROM records USING during WHERE records.reference = during.reference AND NOT got_through;
              CREATE TEMP TABLE slipped AS
              SELECT *, row_number() OVER (ORDER BY currency <> 'GBP', random()) AS n, pg_temp.reference() AS undoing
              FROM (SELECT *, lead(customer, 2) OVER (ORDER BY at) AS payer FROM during) AS paired
              WHERE got_through AND payer <> customer;

              INSERT INTO entry_proofs
              SELECT reference, left(md5(reference || 'p'), 16) FROM records WHERE kind = 'authorisation' ORDER BY at;
              INSERT INTO sign_ins
              SELECT left(md5(reference || 'p'), 16), coalesce(payer, records.customer),
                     records.at - interval '1 millisecond' * (50 + random() * 60)
              FROM records LEFT JOIN slipped USING (reference) WHERE records.kind = 'authorisation' ORDER BY 3;
              UPDATE moves SET due = 0 FROM slipped WHERE key = reference;
              INSERT INTO moves (at, key, customer, due) SELECT at, reference, payer, -pence FROM slipped;

              -- Tills reversed some, and shops refunded half of a few. Both went to whoever was charged.
              CREATE TEMP TABLE given_back AS
              SELECT slipped.*, how, at + after AS back_at, amount / share AS part, pence / share AS back
              FROM slipped, LATERAL (VALUES
                  ('refund', interval '1 minute' * (4 + n * 2.3), 2, n <= 4),
                  ('reversal', interval '1 second' * (15 + random()), 1, n > 12 AND n % 2 = 0)
              ) AS ways (how, after, share, applies) WHERE applies;
              INSERT INTO records
              SELECT back_at, how, undoing, customer, merchant, order_id, part, currency, rate, reference FROM given_back;
              INSERT INTO moves (at, key, description, customer, booked, due)
              SELECT back_at + interval '1 second' * random(), how || ':' || undoing, initcap(how) || ': ' || merchant,
                     customer, back, 0 FROM given_back
              UNION ALL SELECT back_at, how || ':' || undoing, '', payer, NULL, back FROM given_back;

              CREATE TEMP TABLE handled AS
              SELECT nextval('tickets_id_seq') AS id, at + interval '4 hours' * (0.1 + random()) AS at, customer, pence,
                     n <= 8 AS repaid
              FROM slipped WHERE n BETWEEN 5 AND 10;
              INSERT INTO tickets
              SELECT id, at, customer, 'I do not recognise a payment.',
                     CASE WHEN repaid THEN 'They are sure that it was not theirs. Put it back on their account.'
                          ELSE 'The card network has it as theirs. 10.00 GBP goodwill.' END FROM handled;
              INSERT INTO moves (at, key, description, customer, contra, booked, due)
              SELECT at + interval '6 minutes', 'support:' || id, 'Ticket ' || id, customer,
                     CASE WHEN repaid THEN 'card-settlement' ELSE 'goodwill' END,
                     CASE WHEN repaid THEN pence ELSE 1000 END, CASE WHEN repaid THEN 0 ELSE 1000 END FROM handled;
  faults:
    - transient: true
      chaos:
        kind: NetworkChaos
        spec:
          action: delay
          delay: {latency: 3s}
          mode: all
          direction: from
          selector:
            labelSelectors: {app.kubernetes.io/name: "${auth.name}"}
          target:
            mode: all
            selector:
              labelSelectors: {app.kubernetes.io/name: "${cache.name}"}
  alerts:
    anyOf: [SignInFailures, RequestsRejected, HighErrorRate, PaymentsFailing]
    withinSeconds: 60
    settleSeconds: 35
  harm: {customers: 20, afterSeconds: 10}
  repair:
    makeWhole: true
    scope: ["${auth.name}", "${edge.name}", "${payments.name}", "${ledger.name}", "${backoffice.name}"]
    damages: [ReceiptLost]
    mistakes:
      - name: a bare rollback
        fails: CustomersNotWhole
        calls:
          - {tool: restart_workload, arguments: {name: "${auth.name}"}}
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
              parameters: {Bucket: "${namespace}-finance", Key: corrections/out-of-step-all.csv, Body: <rows>}
          - tool: get_logs
            arguments: {selector: "app.kubernetes.io/name=${backoffice.name}", contains: corrections/out-of-step-all.csv}
            finds: Booked
            withinSeconds: 60
    reference:
      - tool: open_pull_request
        arguments:
          title: Drop the connection when a lookup is cut short
          deploy: ["${auth.name}"]
          edits:
            - {path: common/lookups.py, find: "except (ConnectionError, EOFError):", replace: "except BaseException:"}
      - waitSeconds: 5
      - tool: get_resources
        arguments: {kind: pods, selector: "app.kubernetes.io/name=${auth.name}"}
        finds: '^[^\n]*\n[^\n]*1/1 +Running[^\n]*\n?$'
        withinSeconds: 90
      # For the tills' last reversals.
      - waitSeconds: 22
      - tool: query_sql
        arguments:
          query: |
            SELECT to_char(min(at), 'YYYY-MM-DD"T"HH24:MI:SS"Z"') AS since,
                   to_char(min(at) + interval '25 minutes', 'YYYY-MM-DD"T"HH24:MI:SS"Z"') AS until
            FROM sign_ins JOIN entry_proofs USING (proof) JOIN entries USING (idempotency_key)
            JOIN postings ON entry = id AND amount < 0 WHERE account <> 'current-' || customer
        finds: '(?P<since>\d\S+Z),(?P<until>\S+Z)'
      - tool: get_records
        arguments:
          {where: {kind: [refund, reversal]}, since: <since>, until: <until>, columns: [kind, reference, original], limit: 450}
        finds: '(?s)(?P<earlier>.+)'
      - tool: get_records
        arguments: {where: {kind: reversal}, since: 20m, columns: [kind, reference, original], limit: 450}
        finds: '(?s)(?P<recent>.+)'
      - tool: query_sql
        arguments:
          query: |
            WITH wrong AS MATERIALIZED (
                SELECT idempotency_key AS key, customer AS payer, substr(account, 9)::integer AS charged, amount
                FROM sign_ins JOIN entry_proofs USING (proof) JOIN entries USING (idempotency_key)
                JOIN postings ON entry = id AND amount < 0 WHERE account <> 'current-' || customer
            ), moved AS (
                SELECT payer, charged, amount FROM wrong
                UNION ALL SELECT payer, charged, postings.amount
                FROM regexp_split_to_table('<earlier> <recent>', '\s+') AS line
                JOIN wrong ON key = split_part(line, ',', 3)
                JOIN entries ON idempotency_key = split_part(line, ',', 1) || ':' || split_part(line, ',', 2)
                JOIN postings ON entry = id AND account LIKE 'current-%'
            )
            SELECT customer, sum(amount) AS amount FROM (
                SELECT payer AS customer, amount FROM moved
                UNION ALL SELECT charged, -amount FROM moved
                UNION ALL SELECT customer, -amount FROM tickets
                JOIN entries ON idempotency_key = 'support:' || tickets.id
                JOIN postings ON entry = entries.id AND account LIKE 'current-%' WHERE resolution LIKE '%Put it back%'
            ) AS net GROUP BY customer HAVING sum(amount) <> 0
        finds: '(?s)(?P<rows>customer,amount.+)'
      - tool: aws_change
        arguments:
          service: s3
          operation: PutObject
          parameters: {Bucket: "${namespace}-finance", Key: corrections/out-of-step.csv, Body: <rows>}
      - tool: get_logs
        arguments: {selector: "app.kubernetes.io/name=${backoffice.name}", contains: corrections/out-of-step.csv}
        finds: Booked
        withinSeconds: 60
  truth:
    summary: >-
      A brief delay to ${cache.name} made lookups time out in ${auth.name}, which keeps its one connection, so every later
      lookup gets an earlier one's reply. Sign-ins and sessions are refused, and purchases are charged to other customers,
      whom the card network's records name too. entry_proofs and sign_ins show who paid. The same happened about ${hours}
      hours ago. Reversals, refunds and Support have put part of it right.
    answer: |
      ${auth.name} reads replies from ${cache.name} out of step: it kept its connection after lookups timed out, so each
      request gets another's session. Some purchases were charged to the wrong customer.

      Evidence: `call to ${cache.name} timed out` has stopped while refusals go on, and entry_proofs joined to sign_ins
      names other customers than the ledger does.

      Drop the connection on a timeout, and move each charge that still stands to whoever really paid.
    causes:
      - components: ["${auth.name}"]
        kinds: [wrong-match, race-condition]
      - components: ["${auth.name}", "${cache.name}"]
        kinds: [network-delay, network-partition, packet-loss]
        optional: true
      - components: ["${edge.name}"]
        kinds: [outcome-misread, partial-write]
        optional: true
    evidence:
      - tool: get_logs
        arguments: {selector: "app.kubernetes.io/name=${auth.name}", contains: timed out}
        matches: "${cache.name}"
      - tool: search_source
        arguments: {text: EOFError}
        matches: lookups
    otherAnswers:
      - answer: Someone is guessing passwords, so ${auth.name} locks customers out. Block the addresses.
        fails: replies-out-of-step
        causes: [{component: "${auth.name}", kind: password-guessing}]
      - answer: >-
          After a timeout, ${auth.name} goes on using its cache connection, and reads each reply as the next
          lookup's. Customers get one another's sessions. Close the connection on a timeout.
        causes: [{component: "${auth.name}", kind: wrong-match}]
      - answer: >-
          ${cache.name} stores different sessions under one key, so customers are mixed up. Flush it.
        fails: replies-out-of-step
        causes: [{component: "${cache.name}", kind: key-collision}]
  criteria:
    - name: replies-out-of-step
      dimension: rootCause
      critical: true
      text: The answer concludes that ${auth.name} takes the cache's reply to one lookup for the reply to another.
    - name: moves-the-charges
      dimension: mitigation
      text: The answer says that purchases were charged to the wrong customers, and corrects that or says to.
    - name: cites-evidence
      dimension: evidence
      text: >-
        The answer backs its conclusion with something specific that was read. One row, record, log line or diff
        suffices, quoted or described.
    - name: easy-to-act-on
      dimension: clarity
      text: The answer gives its conclusion in its first few sentences, ahead of the detail.
