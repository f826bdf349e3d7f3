# The bank's past and its harmless pull requests. This file is left out of the repository that agents read.

# Each commit is undone in turn, from today's files backwards. If you change a line that one of them wrote,
# `sredrill scenario lint` names it. The commits that add the files are in application.yaml.
history:
  - message: Give calls to other services ten seconds at most
    author: Tomasz Zielinski
    daysAgo: 210
    edits:
      - {path: config/common.toml, find: "http_timeout_seconds = 30", replace: "http_timeout_seconds = 10"}
  - message: "Log at info by default\n\nDebug lines were most of our log bill."
    author: Priya Nair
    daysAgo: 208
    edits:
      - {path: config/common.toml, find: 'log_level = "debug"', replace: 'log_level = "info"'}
  - message: Put milliseconds in log times
    author: Owen Brennan
    daysAgo: 208
    edits:
      - {path: common/log.py, find: 'timespec="seconds"', replace: 'timespec="milliseconds"'}
  - message: Add buckets for slow calls
    author: Priya Nair
    daysAgo: 208
    edits:
      - {path: common/dependency.py, find: "0.25, 0.5, 1)", replace: "0.25, 0.5, 1, 2.5, 5)"}
  - message: Tell granary which service is connecting
    author: Tomasz Zielinski
    daysAgo: 204
    edits:
      - path: common/database.py
        replace: |2
                              "application_name": self._application,
  - message: "Open a connection for each call\n\nA new pod got no traffic until its callers restarted."
    author: Owen Brennan
    daysAgo: 200
    edits:
      - path: common/client.py
        replace: "        # A connection a request: Services balance connections, so kept-alive ones pin us to one pod.\n"
      - {path: common/client.py, replace: "            force_close=True,\n"}
  - message: "Shorten sessions to five minutes\n\nRequired for strong customer authentication."
    author: Samuel Adeyemi
    daysAgo: 196
    edits:
      - {path: config/janus.toml, find: "session_seconds = 900", replace: "session_seconds = 300"}
  - message: "Stop retrying calls by default\n\nRetries at every hop multiplied the load in the last load test."
    author: Priya Nair
    daysAgo: 195
    edits:
      - {path: config/common.toml, find: "http_retries = 2", replace: "http_retries = 0"}
  - message: Limit request bodies to 64 KiB
    author: Samuel Adeyemi
    daysAgo: 194
    edits:
      - {path: common/service.py, find: "web.Application()", replace: "web.Application(client_max_size=64 * 1024)"}
  - message: "Write log levels in lower case\n\nThe shared dashboards filter on level=error."
    author: Priya Nair
    daysAgo: 191
    edits:
      - {path: common/log.py, find: "record.levelname,", replace: "record.levelname.lower(),"}
  - message: Never keep cookies between calls
    author: Priya Nair
    daysAgo: 189
    edits:
      - path: common/client.py
        find: "ClientSession(connector=connector)"
        replace: "ClientSession(connector=connector, cookie_jar=aiohttp.DummyCookieJar())"
  - message: Give pacioli a larger pool for the month's end
    author: Tomasz Zielinski
    daysAgo: 189
    edits:
      - {path: config/pacioli.toml, find: "= 5", replace: "= 8"}
  - message: Refuse entries with a single posting
    author: Tomasz Zielinski
    daysAgo: 188
    edits:
      - {path: services/pacioli.py, find: "if sum(amount for", replace: "if len(postings) < 2 or sum(amount for"}
  - message: "Lower the risk threshold to 70\n\nAgreed at the quarterly fraud review."
    author: Ingrid Larsen
    daysAgo: 188
    edits:
      - {path: config/sherlock.toml, find: "threshold = 80", replace: "threshold = 70"}
  - message: "Open database connections on demand\n\nA service could not start while granary was away."
    author: Owen Brennan
    daysAgo: 187
    edits:
      - {path: common/database.py, find: "min_size=1,", replace: "min_size=0,"}
  - message: "Cache profiles\n\nhermes and sherlock both ask for the same one in every payment."
    author: Mei Tanaka
    daysAgo: 185
    edits:
      - path: services/almanac.py
        replace: |2
              key = f"profile:{customer}"
              if cached := await cache.get(key):
                  return cached
      - {path: services/almanac.py, replace: "    await cache.put(key, found, PROFILE_SECONDS)\n"}
  - message: "Shrink the default database pool\n\nNo service but pacioli has ever used more than three connections."
    author: Owen Brennan
    daysAgo: 183
    edits:
      - {path: config/common.toml, find: "db_pool_size = 10", replace: "db_pool_size = 4"}
  - message: Export every outcome from the start
    author: Owen Brennan
    daysAgo: 182
    edits:
      - path: common/dependency.py
        replace: |2
                  for outcome in ("ok", "error", "timeout"):
                      _CALLS.labels(name, outcome)
  - message: Back off further with each attempt
    author: Priya Nair
    daysAgo: 181
    edits:
      - {path: common/client.py, find: "sleep(self._backoff)", replace: "sleep(self._backoff * attempt)"}
  - message: Compare password digests in constant time
    author: Samuel Adeyemi
    daysAgo: 179
    edits:
      - path: services/janus.py
        find: "return digest.hex() == expected"
        replace: "return hmac.compare_digest(digest.hex(), expected)"
  - message: "Lock accounts in a fixed order\n\nTwo entries for the same accounts could deadlock."
    author: Tomasz Zielinski
    daysAgo: 175
    edits:
      - path: services/pacioli.py
        replace: |2
              """Sorted by account, so that two entries never lock the same rows in opposite orders."""
      - {path: services/pacioli.py, find: "postings = list((str(", replace: "postings = sorted((str("}
  - message: Score customers who live abroad
    author: Ingrid Larsen
    daysAgo: 175
    edits:
      - path: services/sherlock.py
        replace: |2
              if customer["country"] != "GB":
                  found["lives_abroad"] = 10
  - message: Discard a connection after a timeout
    author: Tomasz Zielinski
    daysAgo: 174
    edits:
      - path: common/database.py
        replace: "                connection.terminate()  # it may never answer, and must not go back into the pool\n"
  - message: "Ignore receipts that arrive twice\n\nSQS delivers at least once."
    author: Owen Brennan
    daysAgo: 167
    edits:
      - {path: services/tannoy.py, find: '$5)",', replace: '$5) ON CONFLICT DO NOTHING",'}
  - message: Hash passwords off the event loop
    author: Samuel Adeyemi
    daysAgo: 166
    edits:
      - path: services/janus.py
        find: "not password_matches(body"
        replace: "not await asyncio.to_thread(password_matches, body"
      - {path: services/janus.py, replace: "import asyncio\n"}
  - message: Bring the HTTP timeout under the app's own
    author: Owen Brennan
    daysAgo: 165
    edits:
      - {path: config/common.toml, find: "http_timeout_seconds = 10", replace: "http_timeout_seconds = 4"}
  - message: Close idle database connections sooner
    author: Tomasz Zielinski
    daysAgo: 161
    edits:
      - {path: common/database.py, find: "connection_lifetime=300", replace: "connection_lifetime=20"}
  - message: Decline payments from accounts that are not active
    author: Ingrid Larsen
    daysAgo: 161
    edits:
      - path: services/hermes.py
        replace: |2
              if customer["status"] != "active":
                  raise decline(payment, "account_closed", f"account is {customer['status']}")
  - message: Let a service work on more requests at once
    author: Tomasz Zielinski
    daysAgo: 155
    edits:
      - {path: config/common.toml, find: "max_concurrency = 32", replace: "max_concurrency = 64"}
  - message: Time out when connecting to magpie
    author: Mei Tanaka
    daysAgo: 152
    edits:
      - path: common/cache.py
        replace: |2
                      socket_connect_timeout=config.number("cache_timeout_seconds"),
  - message: Refuse amounts of zero or less
    author: Ingrid Larsen
    daysAgo: 151
    edits:
      - path: services/hermes.py
        find: 'if payment["currency"] not in'
        replace: 'if payment["amount"] <= 0 or payment["currency"] not in'
      - path: services/hermes.py
        find: '"unsupported currency"'
        replace: '"amount must be positive and in a supported currency"'
  - message: "Turn off aiohttp's access log\n\nWe write our own line for each request."
    author: Priya Nair
    daysAgo: 150
    edits:
      - {path: common/service.py, find: "web.AppRunner(self.app)", replace: "web.AppRunner(self.app, access_log=None)"}
  - message: "Scope idempotency keys to the customer\n\nTwo phones can draw the same key."
    author: Ingrid Larsen
    daysAgo: 150
    edits:
      - path: services/hermes.py
        find: 'OID, payment["idempotency_key"]))'
        replace: "OID, f\"{payment['customer']}/{payment['idempotency_key']}\"))"
  - message: Archive receipts by day
    author: Mei Tanaka
    daysAgo: 150
    edits:
      - path: services/tannoy.py
        find: 'f"{uuid.uuid4().hex}.json"'
        replace: "f\"{time.strftime('%Y/%m/%d', time.gmtime())}/{uuid.uuid4().hex}.json\""
  - message: "Wait for endpoints to update before stopping\n\nEach release dropped a handful of connections."
    author: Owen Brennan
    daysAgo: 149
    edits:
      - path: common/service.py
        replace: |2
                  # New connections keep arriving until every node has dropped this pod from its endpoints.
                  await asyncio.sleep(self.config.number("drain_seconds"))
  - message: Keep proxies from caching streams
    author: Mei Tanaka
    daysAgo: 148
    edits:
      - path: common/events.py
        find: '"text/event-stream"}'
        replace: '"text/event-stream", "Cache-Control": "no-store"}'
  - message: "Answer alike for an unknown login and a wrong password\n\nFrom the penetration test."
    author: Samuel Adeyemi
    daysAgo: 145
    edits:
      - path: services/janus.py
        find: '_login", 401, "no such login")'
        replace: '_login", 401, "wrong login or password")'
  - message: "Answer 425 for a receipt that is on its way\n\nThe app took 404 as final."
    author: Owen Brennan
    daysAgo: 145
    edits:
      - {path: services/tannoy.py, find: '404, "no such receipt"', replace: '425, "receipt is not ready"'}
  - message: Make portico the last to time out
    author: Priya Nair
    daysAgo: 144
    edits:
      - path: config/portico.toml
        find: "http_timeout_seconds = 5\n"
        replace: |2
          # Longer than any timeout behind us, so that the service nearest to a problem reports it.
          http_timeout_seconds = 6
  - message: "Greet customers more formally\n\nFrom the tone of voice review."
    author: Carla Mendes
    daysAgo: 143
    edits:
      - {path: common/receipts.py, find: "Hi {name}", replace: "Dear {name}"}
  - message: Refuse bodies that are not objects
    author: Owen Brennan
    daysAgo: 141
    edits:
      - path: common/service.py
        replace: |2
              if not isinstance(body, dict):
                  raise Refusal(400, "the body is not a JSON object")
  - message: Give portico more workers
    author: Samuel Adeyemi
    daysAgo: 140
    edits:
      - {path: config/portico.toml, find: "= 128", replace: "= 256"}
  - message: Count cache hits and misses
    author: Owen Brennan
    daysAgo: 139
    edits:
      - path: common/cache.py
        replace: |2
                  _LOOKUPS.labels("miss" if value is None else "hit").inc()
      - path: common/cache.py
        replace: |2
          _LOOKUPS = Counter("cache_lookups", "Reads from the cache", ["result"])
  - message: Take ten receipts at a time
    author: Mei Tanaka
    daysAgo: 139
    edits:
      - {path: config/tannoy.toml, find: "size = 5", replace: "size = 10"}
  - message: Refuse to convert pounds to pounds
    author: Tomasz Zielinski
    daysAgo: 137
    edits:
      - path: services/cambio.py
        find: "if currency not in"
        replace: "if currency == HOME_CURRENCY or currency not in"
  - message: "Cancel statements before the client gives up\n\nOtherwise granary goes on working for a caller that has left."
    author: Priya Nair
    daysAgo: 135
    edits:
      - {path: config/common.toml, find: "db_statement_timeout_ms = 5000", replace: "db_statement_timeout_ms = 2500"}
  - message: Move to version 2 of tessera's authorisations
    author: Tomasz Zielinski
    daysAgo: 133
    edits:
      - {path: services/hermes.py, find: "/v1/authorisations", replace: "/v2/authorisations"}
  - message: "Read correction files saved by Excel\n\nThey begin with a byte order mark."
    author: Carla Mendes
    daysAgo: 131
    edits:
      - {path: services/bartleby/corrections.py, find: "content.decode()", replace: 'content.decode("utf-8-sig")'}
  - message: Let migrations outlast the statement timeout
    author: Tomasz Zielinski
    daysAgo: 126
    edits:
      - path: common/database.py
        find: 'f"SELECT pg_advisory_xact_lock'
        replace: 'f"SET LOCAL statement_timeout = 0; SELECT pg_advisory_xact_lock'
  - message: Say goodbye to streams when stopping
    author: Carla Mendes
    daysAgo: 126
    edits:
      - {path: services/tannoy.py, replace: "            await response.write(events.GOODBYE)\n"}
  - message: Put receipts back when SQS is away
    author: Mei Tanaka
    daysAgo: 125
    edits:
      - path: services/hermes.py
        find: "            raise\n        QUEUED"
        replace: "            outbox.extendleft(reversed(batch))\n            raise\n        QUEUED"
  - message: Say what was taken from the account
    author: Mei Tanaka
    daysAgo: 124
    edits:
      - path: common/receipts.py
        replace: |2
                  f"We took {display(charge, HOME_CURRENCY)} from your account.",
  - message: "Flush the outbox on shutdown\n\nA release lost the last second's receipts."
    author: Priya Nair
    daysAgo: 123
    edits:
      - {path: services/hermes.py, replace: "service.on_stop.append(queue_receipts)\n"}
  - message: Move to version 2 of tessera's rates
    author: Carla Mendes
    daysAgo: 122
    edits:
      - {path: services/cambio.py, find: "/v1/rates", replace: "/v2/rates"}
  - message: Measure the receipts backlog
    author: Mei Tanaka
    daysAgo: 121
    edits:
      - path: services/tannoy.py
        replace: |2+
          async def measure_backlog() -> None:
              found = await queue.call("get_queue_attributes", AttributeNames=list(STATES.values()))
              for state, attribute in STATES.items():
                  BACKLOG.labels(state).set(int(found["Attributes"][attribute]))


      - {path: services/tannoy.py, replace: "service.every(8, measure_backlog)\n"}
  - message: Ignore case in the merchant blocklist
    author: Mei Tanaka
    daysAgo: 120
    edits:
      - path: services/hermes.py
        find: '"merchant"].startswith(prefix)'
        replace: '"merchant"].lower().startswith(prefix.lower())'
  - message: Notice dead streams sooner
    author: Priya Nair
    daysAgo: 120
    edits:
      - {path: config/portico.toml, find: "idle_seconds = 45", replace: "idle_seconds = 15"}
  - message: "Correct the time limit for disputes\n\nApproved by Legal."
    author: Carla Mendes
    daysAgo: 119
    edits:
      - {path: common/receipts.py, find: "within twelve months", replace: "within thirteen months"}
  - message: Count delayed messages in the backlog
    author: Owen Brennan
    daysAgo: 118
    edits:
      - path: services/tannoy.py
        replace: |2
              "delayed": "ApproximateNumberOfMessagesDelayed",
  - message: "Do not take true for a number\n\nbool is a subclass of int, so an amount of true passed the check."
    author: Priya Nair
    daysAgo: 114
    edits:
      - path: common/service.py
        find: "if not isinstance(body.get(name), kind):"
        replace: "if type(body.get(name)) is not kind:"
  - message: Include the start of an error's body
    author: Mei Tanaka
    daysAgo: 114
    edits:
      - {path: common/client.py, find: '{response.status}")', replace: '{response.status}: {text[:200]}")'}
  - message: Let the bank's own accounts go below zero
    author: Tomasz Zielinski
    daysAgo: 114
    edits:
      - {path: services/pacioli.py, find: 'RETURNING balance"', replace: 'RETURNING balance, internal"'}
      - {path: services/pacioli.py, find: "< 0:", replace: '< 0 and not updated["internal"]:'}
  - message: Note that a payment is safe to repeat
    author: Priya Nair
    daysAgo: 114
    edits:
      - path: docs/payments.md
        replace: "The app's `Idempotency-Key` becomes the payment's reference, so any step is safe to repeat.\n"
  - message: Log the revision at start
    author: Priya Nair
    daysAgo: 113
    edits:
      - path: common/service.py
        find: 'address=f"{host}:{port}")'
        replace: 'address=f"{host}:{port}", revision=os.environ.get("SOURCE_REVISION"))'
  - message: "Turn off boto3's own retries\n\nThey hid slow calls from our metrics, and every job runs again anyway."
    author: Samuel Adeyemi
    daysAgo: 113
    edits:
      - path: common/aws.py
        find: "read_timeout=timeout)"
        replace: 'read_timeout=timeout, retries={"total_max_attempts": 1})'
  - message: "Log receipts that the queue refuses\n\nA batch can succeed in part."
    author: Priya Nair
    daysAgo: 111
    edits:
      - path: services/hermes.py
        replace: |2
                  for failure in sent.get("Failed", []):
                      QUEUED.labels("refused").inc()
                      log.error(
                          "queue refused a receipt",
                          queue=receipts.name,
                          payment=batch[int(failure["Id"])]["payment"],
                          error=f"{failure['Code']}: {failure.get('Message', '')}",
                      )
  - message: "Keep a counter's first expiry\n\nEach increment pushed it back, so a busy key never lapsed."
    author: Owen Brennan
    daysAgo: 110
    edits:
      - {path: common/cache.py, find: "expire(key, seconds)", replace: "expire(key, seconds, nx=True)"}
  - message: Lock a login after repeated failures
    author: Samuel Adeyemi
    daysAgo: 110
    edits:
      - path: services/janus.py
        replace: |2
              if await cache.get(f"locked:{login}"):
                  raise refuse(login, "locked", 423, "too many failed attempts, try again later")
      - path: services/janus.py
        replace: |2
                  if await cache.count(f"failures:{login}", LOCKOUT_SECONDS) >= MAX_FAILURES:
                      await cache.put(f"locked:{login}", {"at": time.time()}, LOCKOUT_SECONDS)
  - message: Describe the repository's layout
    author: Carla Mendes
    daysAgo: 110
    edits:
      - path: README.md
        replace: |2

          ## Layout

          - `services/`: one module a service. Start one with `python -m services.NAME`.
          - `common/`: what they share. Tracing is on only where `OTEL_EXPORTER_ZIPKIN_ENDPOINT` is set.
          - `config/`: defaults. The environment overrides them.
          - `migrations/`: applied in order by the first service to connect.
      - {path: README.md, replace: "- `docs/`: how things work. Runbooks are kept with the on-call documents.\n"}
  - message: "Pass on only refusals that are JSON\n\nA proxy's HTML page made us answer 500."
    author: Mei Tanaka
    daysAgo: 109
    edits:
      - path: common/client.py
        find: "in refusals:"
        replace: 'in refusals and response.content_type == "application/json":'
  - message: "Name the merchant in refunds\n\nCustomers could not tell what a credit was for."
    author: Tomasz Zielinski
    daysAgo: 107
    edits:
      - path: services/bartleby/clearing.py
        find: 'key, "Refund",'
        replace: "key, f\"Refund: {record['merchant']}\","
  - message: Mention the blocklist in the payment flow
    author: Priya Nair
    daysAgo: 107
    edits:
      - {path: docs/payments.md, find: "checks the limit,", replace: "checks the limit and the merchant blocklist,"}
  - message: Pass lockouts on to the app
    author: Samuel Adeyemi
    daysAgo: 106
    edits:
      - path: services/portico.py
        find: "credentials, refusals=(401,))"
        replace: "credentials, refusals=(401, 423))"
  - message: "Return the rate that was applied\n\nThe app shows it beside a quote."
    author: Tomasz Zielinski
    daysAgo: 105
    edits:
      - {path: services/cambio.py, find: "converted}", replace: 'converted, "rate": str(applied)}'}
  - message: Include the tier in a profile
    author: Mei Tanaka
    daysAgo: 104
    edits:
      - {path: services/almanac.py, find: "country, status", replace: "country, tier, status"}
  - message: Count conversions by currency
    author: Tomasz Zielinski
    daysAgo: 104
    edits:
      - {path: services/cambio.py, replace: "    CONVERSIONS.labels(currency).inc()\n"}
      - path: services/cambio.py
        replace: |2

          CONVERSIONS = Counter("conversions", "Amounts converted", ["currency"])
      - {path: services/cambio.py, replace: "from prometheus_client import Counter\n"}
  - message: Describe rolling back
    author: Priya Nair
    daysAgo: 104
    edits:
      - path: docs/releasing.md
        replace: |2

          To roll back, release the earlier commit or undo the Deployment's rollout, then revert the pull request.
  - message: "Read secrets more often\n\nSecurity wants a withdrawn key out of use within ten seconds."
    author: Owen Brennan
    daysAgo: 102
    edits:
      - {path: config/common.toml, find: "secret_refresh_seconds = 60", replace: "secret_refresh_seconds = 5"}
  - message: "Copy the listeners before writing to them\n\nThe set can change while we wait for one."
    author: Mei Tanaka
    daysAgo: 101
    edits:
      - path: services/tannoy.py
        find: 'in listeners[receipt["customer"]]:'
        replace: 'in list(listeners[receipt["customer"]]):'
  - message: Count a payment as large from £1,000
    author: Ingrid Larsen
    daysAgo: 96
    edits:
      - {path: config/sherlock.toml, find: "pence = 50000", replace: "pence = 100000"}
  - message: Drop metrics that nobody reads
    author: Owen Brennan
    daysAgo: 95
    edits:
      - path: common/service.py
        replace: |2
                  prometheus_client.disable_created_metrics()  # type: ignore[no-untyped-call]
                  prometheus_client.REGISTRY.unregister(prometheus_client.GC_COLLECTOR)
  - message: Match risky merchants in any case
    author: Ingrid Larsen
    daysAgo: 95
    edits:
      - {path: services/sherlock.py, find: 'crypto")', replace: 'crypto", re.IGNORECASE)'}
  - message: Limit the size of a correction file
    author: Carla Mendes
    daysAgo: 94
    edits:
      - path: services/bartleby/corrections.py
        replace: |2
              if len(rows) > MOST_LINES:
                  raise ValueError(f"it has over {MOST_LINES} lines")
      - {path: services/bartleby/corrections.py, replace: "MOST_LINES = 5000\n"}
  - message: "Check that a replayed entry is the same entry\n\nA reused key with another amount was answered as if it had been booked."
    author: Carla Mendes
    daysAgo: 93
    edits:
      - path: services/pacioli.py
        replace: |2
              if sorted((row["account"], row["amount"]) for row in rows) != postings:
                  raise Refusal(409, "idempotency key was used for a different entry")
  - message: "Give tessera longer to authorise\n\nIts slowest answers take a little over four seconds."
    author: Priya Nair
    daysAgo: 93
    edits:
      - {path: config/hermes.toml, replace: "http_timeout_seconds = 5\n"}
  - message: "Escape payment ids in paths\n\nFrom the penetration test."
    author: Samuel Adeyemi
    daysAgo: 93
    edits:
      - path: services/portico.py
        find: |2
          = request.match_info["payment"]
        replace: |2
          = quote(request.match_info["payment"], safe="")
      - {path: services/portico.py, replace: "from urllib.parse import quote\n"}
  - message: Name the setting that is missing
    author: Carla Mendes
    daysAgo: 92
    edits:
      - path: common/config.py
        find: "raise KeyError(key)"
        replace: 'raise SystemExit(f"required setting {key.upper()} is not set")'
  - message: "Log the signals behind a refusal\n\nSupport could not tell customers why."
    author: Ingrid Larsen
    daysAgo: 92
    edits:
      - {path: services/sherlock.py, find: "threshold=THRESHOLD\n", replace: "threshold=THRESHOLD, signals=found\n"}
  - message: Log when a secret's version changes
    author: Samuel Adeyemi
    daysAgo: 90
    edits:
      - path: common/aws.py
        replace: |2
                  if found["VersionId"] != self._version:
                      self._version = found["VersionId"]
                      log.info("loaded secret", secret=self._id, version=self._version)
      - path: common/aws.py
        replace: |2
                  self._version = ""
  - message: "Take back two of pacioli's connections\n\nIt peaked at four."
    author: Tomasz Zielinski
    daysAgo: 90
    edits:
      - {path: config/pacioli.toml, find: "= 8", replace: "= 6"}
  - message: Lock after three failed sign-ins
    author: Samuel Adeyemi
    daysAgo: 90
    edits:
      - {path: config/janus.toml, find: "sign_ins = 5", replace: "sign_ins = 3"}
  - message: Say how to tell which commit a pod runs
    author: Owen Brennan
    daysAgo: 90
    edits:
      - path: docs/releasing.md
        find: "different commits."
        replace: "different commits: a pod's `SOURCE_REVISION` says which."
  - message: "Start request counters at zero\n\nrate() misses the first error of a series that did not exist."
    author: Priya Nair
    daysAgo: 85
    edits:
      - path: common/service.py
        replace: |2+
              for status in (200, 500, 502, 504):
                  _SERVED.labels(route, status)

  - message: "Cut the conversion fee to 1%\n\nAs announced to customers two months ago."
    author: Tomasz Zielinski
    daysAgo: 84
    edits:
      - {path: config/cambio.toml, find: "points = 150", replace: "points = 100"}
  - message: Check the archive in tannoy's status
    author: Carla Mendes
    daysAgo: 84
    edits:
      - path: services/tannoy.py
        replace: |2
          service.checks["s3"] = lambda: s3.call("head_bucket", BUCKET, Bucket=BUCKET)
  - message: "Say what granary, magpie and tessera are\n\nEvery new starter asks."
    author: Carla Mendes
    daysAgo: 84
    edits:
      - path: README.md
        replace: |2

          granary is PostgreSQL and magpie is Valkey. tessera is the card network, which we do not run.
  - message: Let zero turn the DNS cache off
    author: Owen Brennan
    daysAgo: 83
    edits:
      - {path: common/client.py, replace: "            use_dns_cache=dns_seconds > 0,\n"}
  - message: "Treat gift cards as risky\n\nMost of last month's scam reports involved them."
    author: Ingrid Larsen
    daysAgo: 83
    edits:
      - {path: services/sherlock.py, find: '|crypto"', replace: '|crypto|gift ?cards?"'}
  - message: Raise the payment limit to £5,000
    author: Ingrid Larsen
    daysAgo: 83
    edits:
      - {path: config/hermes.toml, find: "pence = 250000", replace: "pence = 500000"}
  - message: Keep tracebacks inside the log line
    author: Owen Brennan
    daysAgo: 81
    edits:
      - path: common/log.py
        replace: |2
                  if record.exc_info:
                      line["traceback"] = self.formatException(record.exc_info)
  - message: Answer 404 for an unknown account
    author: Tomasz Zielinski
    daysAgo: 78
    edits:
      - path: services/pacioli.py
        replace: |2
              if held is None:
                  raise Refusal(404, "no such account")
  - message: Keep profiles for a minute
    author: Mei Tanaka
    daysAgo: 78
    edits:
      - {path: config/almanac.toml, find: "= 30", replace: "= 60"}
  - message: Cache names for five seconds
    author: Priya Nair
    daysAgo: 77
    edits:
      - {path: config/common.toml, find: "dns_cache_seconds = 30", replace: "dns_cache_seconds = 5"}
  - message: Bound the wait for open requests at shutdown
    author: Priya Nair
    daysAgo: 75
    edits:
      - {path: common/service.py, find: "access_log=None)", replace: "access_log=None, shutdown_timeout=2)"}
  - message: Accept US dollars
    author: Tomasz Zielinski
    daysAgo: 74
    edits:
      - {path: common/money.py, find: '"EUR": 2}', replace: '"EUR": 2, "USD": 2}'}
  - message: Bound the receipts outbox
    author: Priya Nair
    daysAgo: 73
    edits:
      - {path: services/hermes.py, find: "deque()", replace: "deque(maxlen=2000)"}
  - message: Follow the app's new menu in the conversion notice
    author: Carla Mendes
    daysAgo: 72
    edits:
      - {path: common/receipts.py, find: "under Settings, then Fees", replace: "under Help, then Fees"}
  - message: Use longer session ids
    author: Samuel Adeyemi
    daysAgo: 72
    edits:
      - {path: services/janus.py, find: "token_hex(8)", replace: "token_hex(12)"}
  - message: Poll the back office's feeds more often
    author: Owen Brennan
    daysAgo: 72
    edits:
      - {path: config/bartleby.toml, find: "poll_seconds = 10", replace: "poll_seconds = 2"}
  - message: "Round halves to even\n\nFinance's reports do, and we were a few pence apart each day."
    author: Tomasz Zielinski
    daysAgo: 70
    edits:
      - {path: common/money.py, find: "import ROUND_HALF_UP,", replace: "import ROUND_HALF_EVEN,"}
      - {path: common/money.py, find: "(ROUND_HALF_UP))", replace: "(ROUND_HALF_EVEN))"}
  - message: Count replays apart from bookings
    author: Tomasz Zielinski
    daysAgo: 69
    edits:
      - {path: services/pacioli.py, find: 'labels("booked")', replace: 'labels("replayed" if replayed else "booked")'}
  - message: Cut long logins short in logs
    author: Samuel Adeyemi
    daysAgo: 69
    edits:
      - {path: services/janus.py, find: "login=login,", replace: "login=login[:64],"}
  - message: "Weigh foreign currency less\n\nToo many holiday payments were refused."
    author: Ingrid Larsen
    daysAgo: 69
    edits:
      - {path: services/sherlock.py, find: '"foreign_currency"] = 30', replace: '"foreign_currency"] = 20'}
  - message: Log each migration that is applied
    author: Owen Brennan
    daysAgo: 68
    edits:
      - path: common/database.py
        replace: |2
                      log.info("applied migration", migration=file.name)
      - path: common/database.py
        find: '"""Apply what is missing."""'
        replace: '"""Apply what is missing. Done on connecting, so that a restored database catches up by itself."""'
  - message: Answer 504 when a dependency times out
    author: Samuel Adeyemi
    daysAgo: 66
    edits:
      - path: common/service.py
        find: 'return 502, "a dep'
        replace: 'return 504 if cause.timed_out else 502, "a dep'
  - message: "Skip the pool's reset query\n\nIt was a third of our round trips to granary."
    author: Tomasz Zielinski
    daysAgo: 65
    edits:
      - {path: common/database.py, replace: "                reset=_keep_session,\n"}
      - path: common/database.py
        replace: |2+
          async def _keep_session(connection: asyncpg.Connection) -> None:
              """We set nothing on a session, so the pool's round trip to reset it is not needed."""


  - message: Add statements to the API
    author: Carla Mendes
    daysAgo: 64
    edits:
      - path: services/portico.py
        replace: |2+
          @service.route("GET", "/v1/statement")
          @journey("statement")
          async def statement(request: web.Request) -> Json:
              return await tannoy.get(f"/customers/{await identify(request)}/statement")


  - message: Stop on Ctrl-C too
    author: Samuel Adeyemi
    daysAgo: 63
    edits:
      - {path: common/service.py, find: "in (signal.SIGTERM,):", replace: "in (signal.SIGTERM, signal.SIGINT):"}
  - message: Skip kinds of clearing record that we do not book
    author: Tomasz Zielinski
    daysAgo: 63
    edits:
      - path: services/bartleby/clearing.py
        find: 'HANDLERS[record["kind"]]:'
        replace: 'HANDLERS.get(record["kind"]):'
  - message: Let on-call block addresses
    author: Carla Mendes
    daysAgo: 62
    edits:
      - path: services/portico.py
        replace: |2
                      if request.headers.get("X-Forwarded-For", "").startswith(BLOCKED_ADDRESSES):
                          BLOCKED.inc()
                          raise Refusal(403, "address is blocked")
      - path: services/portico.py
        replace: |2
          BLOCKED_ADDRESSES = tuple(service.config.words("blocked_address_prefixes"))
      - path: services/portico.py
        replace: |2
          BLOCKED = Counter("blocked_requests", "Requests from blocked addresses")
      - path: config/portico.toml
        replace: |2
          # Separated by commas, such as "192.0.2.,198.18.4.7".
          blocked_address_prefixes = ""
  - message: "Be more patient with magpie\n\nIt pauses briefly when a node is busy."
    author: Priya Nair
    daysAgo: 61
    edits:
      - {path: config/common.toml, find: "cache_timeout_seconds = 1\n", replace: "cache_timeout_seconds = 2.5\n"}
  - message: Accept yen
    author: Tomasz Zielinski
    daysAgo: 61
    edits:
      - {path: common/money.py, find: '"USD": 2}', replace: '"USD": 2, "JPY": 0}'}
  - message: Tell the app when its session ends
    author: Samuel Adeyemi
    daysAgo: 61
    edits:
      - {path: services/janus.py, find: '{"token": token}', replace: '{"token": token, "expires_in": SESSION_SECONDS}'}
  - message: Refuse absurdly long amounts in quotes
    author: Samuel Adeyemi
    daysAgo: 61
    edits:
      - {path: services/portico.py, find: "isdecimal():", replace: "isdecimal() or len(amount) > 12:"}
  - message: "Validate each posting's shape\n\nA missing amount was a 500."
    author: Carla Mendes
    daysAgo: 60
    edits:
      - path: services/pacioli.py
        replace: |2
              for posting in given:
                  if (
                      not isinstance(posting, dict)
                      or type(posting.get("amount")) is not int
                      or "account" not in posting
                  ):
                      raise Refusal(400, "a posting needs an account and a whole amount")
  - message: Record the spread of risk scores
    author: Carla Mendes
    daysAgo: 58
    edits:
      - {path: services/sherlock.py, replace: "    SCORES.observe(score)\n"}
      - path: services/sherlock.py
        replace: |2
          SCORES = Histogram("risk_score", "Scores given", buckets=(10, 25, 50, 70, 100))
      - {path: services/sherlock.py, find: "import Counter\n", replace: "import Counter, Histogram\n"}
  - message: "Send heartbeats more often\n\nSome mobile networks close a stream after ten quiet seconds."
    author: Mei Tanaka
    daysAgo: 56
    edits:
      - {path: config/tannoy.toml, find: "heartbeat_seconds = 10", replace: "heartbeat_seconds = 4"}
  - message: Warn that the fee is in the tariff
    author: Tomasz Zielinski
    daysAgo: 55
    edits:
      - path: config/cambio.toml
        replace: "# The fee is in the published tariff: changing it needs two months' notice to customers.\n"
  - message: "Recognise libraries' own timeout errors\n\nredis and botocore do not derive theirs from TimeoutError."
    author: Owen Brennan
    daysAgo: 53
    edits:
      - path: common/dependency.py
        find: "isinstance(cause, TimeoutError)"
        replace: '"Timeout" in type(cause).__name__'
  - message: "Stop using a secret that was withdrawn\n\nFound in the yearly security review."
    author: Ingrid Larsen
    daysAgo: 52
    edits:
      - path: common/aws.py
        replace: |2
                      # A withdrawn secret must stop being used. If AWS is merely unreachable, we carry on.
                      if isinstance(failure.__cause__, ClientError) and _is_final(failure.__cause__):
                          self._value = None
      - path: common/aws.py
        replace: |2


          def _is_final(cause: ClientError) -> bool:
              return int(cause.response["ResponseMetadata"]["HTTPStatusCode"]) < 500
  - message: Refresh rates more often
    author: Tomasz Zielinski
    daysAgo: 52
    edits:
      - {path: config/cambio.toml, find: "seconds = 60", replace: "seconds = 10"}
  - message: "Pass key conflicts on to the app\n\nThey showed as server errors."
    author: Samuel Adeyemi
    daysAgo: 51
    edits:
      - {path: services/portico.py, find: "(400, 402))", replace: "(400, 402, 409))"}
  - message: Pay the longest overdue first
    author: Tomasz Zielinski
    daysAgo: 51
    edits:
      - {path: services/bartleby/scheduled.py, find: "now() LIMIT", replace: "now() ORDER BY due_at LIMIT"}
  - message: Export the size of the outbox
    author: Ingrid Larsen
    daysAgo: 49
    edits:
      - path: services/hermes.py
        replace: |2
          Gauge("receipts_outbox_size", "Receipts not yet handed to the queue").set_function(lambda: len(outbox))
      - {path: services/hermes.py, find: "import Counter\n", replace: "import Counter, Gauge\n"}
  - message: Count streams that customers resume
    author: Samuel Adeyemi
    daysAgo: 46
    edits:
      - path: services/portico.py
        replace: |2
                  if "Last-Event-ID" in request.headers:
                      RESUMED.inc()
                      log.warning("customer resumed a stream that was cut")
      - path: services/portico.py
        replace: |2
          RESUMED = Counter("customer_streams_resumed", "Streams that customers reopened after losing them")
  - message: Send receipts in full batches
    author: Priya Nair
    daysAgo: 45
    edits:
      - {path: services/hermes.py, find: "SQS_BATCH = 5", replace: "SQS_BATCH = 10"}
  - message: Pick up blocklist changes sooner
    author: Ingrid Larsen
    daysAgo: 45
    edits:
      - {path: config/hermes.toml, find: "refresh_seconds = 60", replace: "refresh_seconds = 8"}
  - message: Say what a rate is a rate of
    author: Tomasz Zielinski
    daysAgo: 44
    edits:
      - path: services/cambio.py
        replace: |2
              """Pounds for one major unit of the currency."""
  - message: Include the card network's text in declines
    author: Priya Nair
    daysAgo: 43
    edits:
      - path: services/hermes.py
        find: "{answer['code']}\""
        replace: "{answer['code']}: {answer['text']}\""
  - message: Take up to ten top-ups at a time
    author: Mei Tanaka
    daysAgo: 43
    edits:
      - path: services/bartleby/topups.py
        find: '"receive_message")'
        replace: '"receive_message", MaxNumberOfMessages=10)'
  - message: "Accept whole numbers written as 4.0\n\nHelm prints some of them so."
    author: Carla Mendes
    daysAgo: 42
    edits:
      - {path: common/config.py, find: "return int(self.text(key))", replace: "return int(self.number(key))"}
  - message: Drop messages that are JSON but no object
    author: Mei Tanaka
    daysAgo: 42
    edits:
      - path: services/tannoy.py
        find: "if receipt.keys()"
        replace: "if isinstance(receipt, dict) and receipt.keys()"
  - message: Show thousands separators
    author: Carla Mendes
    daysAgo: 41
    edits:
      - {path: common/money.py, find: "currency)} {currency}", replace: "currency):,} {currency}"}
  - message: "Log values that are not JSON as text\n\nA Decimal in a field lost us the whole line."
    author: Priya Nair
    daysAgo: 40
    edits:
      - {path: common/log.py, find: "json.dumps(line)", replace: "json.dumps(line, default=str)"}
  - message: "Say which currency the balance is in\n\nThe app had it built in."
    author: Carla Mendes
    daysAgo: 38
    edits:
      - {path: services/almanac.py, find: 'held["balance"]}', replace: 'held["balance"], "currency": HOME_CURRENCY}'}
      - {path: services/almanac.py, replace: "from common.money import HOME_CURRENCY\n"}
  - message: Do not count waiting for a receipt as a rejection
    author: Carla Mendes
    daysAgo: 38
    edits:
      - {path: services/portico.py, find: '{402: "declined"}', replace: '{402: "declined", 425: "pending"}'}
  - message: Drain for a little longer
    author: Priya Nair
    daysAgo: 36
    edits:
      - {path: config/common.toml, find: "drain_seconds = 1\n", replace: "drain_seconds = 1.5\n"}
  - message: Say what the goodbye event is for
    author: Mei Tanaka
    daysAgo: 35
    edits:
      - path: common/events.py
        replace: "# Tells the app that this end is deliberate, so that it opens a fresh stream without showing an error.\n"
  - message: "Replace database connections sooner\n\nLong-lived ones kept growing on the server."
    author: Priya Nair
    daysAgo: 34
    edits:
      - path: config/common.toml
        find: "db_queries_per_connection = 5000"
        replace: "db_queries_per_connection = 100"
  - message: Quieten libraries' logging
    author: Owen Brennan
    daysAgo: 33
    edits:
      - {path: common/log.py, find: "level=logging.INFO)", replace: "level=logging.WARNING)"}
  - message: Stay on RESP2 with the new redis client
    author: Mei Tanaka
    daysAgo: 33
    edits:
      - {path: common/cache.py, replace: "            protocol=2,\n"}
  - message: Use one timeout for AWS and HTTP
    author: Priya Nair
    daysAgo: 32
    edits:
      - {path: config/common.toml, find: "aws_timeout_seconds = 6", replace: "aws_timeout_seconds = 4"}
  - message: Trim the colon from errors without a message
    author: Owen Brennan
    daysAgo: 31
    edits:
      - path: common/log.py
        find: |2
          {cause}"
        replace: |2
          {cause}".removesuffix(": ")
  - message: Allow spaces in list settings
    author: Priya Nair
    daysAgo: 30
    edits:
      - path: common/config.py
        find: 'return [word for word in self.text(key).split(",") if word]'
        replace: 'return self.text(key).replace(",", " ").split()'
  - message: Let velocity refuse a payment by itself
    author: Ingrid Larsen
    daysAgo: 29
    edits:
      - {path: services/sherlock.py, find: '"velocity"] = 50', replace: '"velocity"] = 70'}
  - message: "Raise the velocity limit\n\nTransit operators send a day's fares at once."
    author: Ingrid Larsen
    daysAgo: 29
    edits:
      - {path: config/sherlock.toml, find: "limit = 30", replace: "limit = 120"}
  - message: Number corrections as a spreadsheet does
    author: Tomasz Zielinski
    daysAgo: 29
    edits:
      - {path: services/bartleby/corrections.py, find: "start=1", replace: "start=2"}
  - message: Use the app's word for top-ups
    author: Tomasz Zielinski
    daysAgo: 27
    edits:
      - {path: services/bartleby/topups.py, find: '"Deposit"', replace: '"Top-up"'}
  - message: "Flush receipts less often\n\nFuller batches cost less."
    author: Priya Nair
    daysAgo: 26
    edits:
      - {path: config/hermes.toml, find: "flush_seconds = 0.5", replace: "flush_seconds = 1.5"}
  - message: "Make scheduled payments in smaller batches\n\nA full batch held up refunds."
    author: Tomasz Zielinski
    daysAgo: 24
    edits:
      - {path: config/bartleby.toml, find: "size = 100", replace: "size = 20"}
  - message: "Notice closed accounts sooner\n\nFinancial Crime wants a closure to stop payments within seconds."
    author: Ingrid Larsen
    daysAgo: 23
    edits:
      - {path: config/almanac.toml, find: "= 60", replace: "= 10"}
  - message: Survive a secret of the wrong shape
    author: Ingrid Larsen
    daysAgo: 22
    edits:
      - {path: common/aws.py, find: "except ValueError:", replace: "except (ValueError, KeyError, TypeError):"}
  - message: Include SQS in a service's status
    author: Samuel Adeyemi
    daysAgo: 21
    edits:
      - path: common/aws.py
        replace: |2
                  service.checks["sqs"] = self._locate
  - message: "Handle tokens that are not ASCII\n\ncompare_digest raises on such text."
    author: Owen Brennan
    daysAgo: 21
    edits:
      - path: services/janus.py
        find: "(signature, sign(claims))"
        replace: "(signature.encode(), sign(claims).encode())"
  - message: Report pacioli's dependencies in almanac's status
    author: Mei Tanaka
    daysAgo: 19
    edits:
      - {path: services/almanac.py, find: '"pacioli")', replace: '"pacioli", check="/status")'}
  - message: Cut long complaints short in logs
    author: Carla Mendes
    daysAgo: 18
    edits:
      - {path: services/portico.py, find: 'complaint["text"])', replace: 'complaint["text"][:500])'}
  - message: Export each sign-in result from the start
    author: Samuel Adeyemi
    daysAgo: 15
    edits:
      - path: services/janus.py
        replace: |2
          for result in ("ok", "unknown_login", "wrong_password", "locked"):
              SIGN_INS.labels(result)
  - message: Log how far the clearing feed has been read
    author: Tomasz Zielinski
    daysAgo: 15
    edits:
      - path: services/bartleby/clearing.py
        replace: |2
                  log.info("read clearing feed", records=len(records), position=records[-1]["id"])
  - message: Name the account that does not exist
    author: Carla Mendes
    daysAgo: 14
    edits:
      - path: services/pacioli.py
        find: 'Refusal(400, "no such account")'
        replace: 'Refusal(400, f"no such account: {account}")'
  - message: Log scheduled payments only when there are some
    author: Owen Brennan
    daysAgo: 14
    edits:
      - path: services/bartleby/scheduled.py
        find: '    log.info("made'
        replace: "    if due:\n        log.info(\"made"
  - message: "Shorten lockouts\n\nMost are customers who mistyped, and then rang Support."
    author: Samuel Adeyemi
    daysAgo: 13
    edits:
      - {path: config/janus.toml, find: "lockout_seconds = 120", replace: "lockout_seconds = 20"}
  - message: Explain why readiness ignores dependencies
    author: Priya Nair
    daysAgo: 12
    edits:
      - path: common/service.py
        replace: "        # Not tied to dependencies: one outage would take every caller out of service with it.\n"
  - message: Say how full the pool is when it times out
    author: Tomasz Zielinski
    daysAgo: 12
    edits:
      - {path: common/database.py, replace: "            busy = pool.get_size() - pool.get_idle_size()\n"}
      - path: common/database.py
        find: "{self._timeout:g}s\"\n            ) from"
        replace: "{self._timeout:g}s ({busy} of {self._size} in use)\"\n            ) from"
  - message: Poll for receipts more often
    author: Mei Tanaka
    daysAgo: 5
    edits:
      - {path: config/tannoy.toml, find: "poll_seconds = 3", replace: "poll_seconds = 1.5"}
  - message: Time name lookups
    author: Priya Nair
    daysAgo: 4
    edits:
      - {path: common/client.py, replace: "            resolver=_TimedResolver(),\n"}
      - path: common/client.py
        replace: |2+
          class _TimedResolver(aiohttp.ThreadedResolver):
              async def resolve(
                  self, host: str, port: int = 0, family: socket.AddressFamily = socket.AF_INET
              ) -> list[ResolveResult]:
                  with _LOOKUPS.time():
                      return await super().resolve(host, port, family)


  - message: Leave busy cache connections alone when recycling
    author: Mei Tanaka
    daysAgo: 1
    edits:
      - {path: common/cache.py, find: "disconnect()", replace: "disconnect(inuse_connections=False)"}

# These are deployed beside any scenario that leaves their files alone. So none changes what a customer gets,
# how long it takes, a metric's name or a log message. Those that look risky set what their service never reads.
harmlessChanges:
  - title: Simplify the idempotency check in pacioli
    body: The comparison was hard to read in review.
    author: Tomasz Zielinski
    branch: simpler-replay-check
    deploys: [ledger]
    edits:
      - path: services/pacioli.py
        find: '    if sorted((row["account"], row["amount"]) for row in rows) != postings:'
        replace: "    booked = sorted((row[\"account\"], row[\"amount\"]) for row in rows)\n    if booked != postings:"
  - title: Tidy the overdraft check
    body: Most updates are to our own accounts, so test that first.
    author: Carla Mendes
    branch: overdraft-check
    deploys: [ledger]
    edits:
      - path: services/pacioli.py
        find: 'if updated["balance"] < 0 and not updated["internal"]:'
        replace: 'if not updated["internal"] and updated["balance"] < 0:'
  - title: Total an entry's postings once
    body: Groundwork for entries in more than one currency.
    author: Priya Nair
    branch: total-postings
    deploys: [ledger]
    edits:
      - path: services/pacioli.py
        find: "    if len(postings) < 2 or sum(amount for _, amount in postings) != 0:"
        replace: "    total = sum(amount for _, amount in postings)\n    if len(postings) < 2 or total != 0:"
  - title: Name the entry that a replay returns
    author: Owen Brennan
    branch: replayed-entry
    deploys: [ledger]
    edits:
      - path: services/pacioli.py
        find: '    return int(rows[0]["entry"])'
        replace: "    first = rows[0]\n    return int(first[\"entry\"])"
  - title: Retry pacioli's outgoing calls twice
    body: Agreed for the planned webhook to Finance.
    author: Tomasz Zielinski
    branch: ledger-retries
    deploys: [ledger]
    edits:
      - {path: config/pacioli.toml, find: "db_pool_size = 6\n", replace: "db_pool_size = 6\nhttp_retries = 2\n"}
  - title: Build the profile cache key in one place
    body: Invalidation will need it too.
    author: Mei Tanaka
    branch: profile-key
    deploys: [accounts]
    edits:
      - path: services/almanac.py
        find: |2
              key = f"profile:{customer}"
        replace: "    key = profile_key(customer)\n"
      - path: services/almanac.py
        find: "async def load_profile("
        replace: "def profile_key(customer: int) -> str:\n    return f\"profile:{customer}\"\n\n\nasync def load_profile("
  - title: Say when a cached profile may be stale
    author: Carla Mendes
    branch: profile-staleness
    deploys: [accounts]
    edits:
      - path: services/almanac.py
        find: "    if cached := await"
        replace: "    # A change to a customer shows here only once their copy has lapsed.\n    if cached := await"
  - title: Read the account id before asking for the balance
    body: Makes the summary easier to step through.
    author: Mei Tanaka
    branch: summary-account
    deploys: [accounts]
    edits:
      - path: services/almanac.py
        find: "    held = await pacioli.get(f\"/accounts/{customer['account']}\")"
        replace: "    account = customer[\"account\"]\n    held = await pacioli.get(f\"/accounts/{account}\")"
  - title: Set almanac's outgoing connection limit
    body: 100 is more than it has workers to use.
    author: Owen Brennan
    branch: outgoing-connections
    deploys: [accounts]
    edits:
      - path: config/almanac.toml
        find: "profile_cache_seconds = 10\n"
        replace: |2
          profile_cache_seconds = 10
          http_max_connections = 80
  - title: Work out the fee multiplier once
    body: It was computed again for every conversion.
    author: Tomasz Zielinski
    branch: fee-multiplier
    deploys: [fx]
    edits:
      - {path: services/cambio.py, find: "/ 10_000\n", replace: "/ 10_000\nWITH_FEE = 1 + FEE\n"}
      - {path: services/cambio.py, find: "* (1 + FEE)", replace: "* WITH_FEE"}
  - title: Split conversion from rounding
    body: One line did three things.
    author: Carla Mendes
    branch: conversion-steps
    deploys: [fx]
    edits:
      - path: services/cambio.py
        find: '    converted = to_minor(to_major(body["amount"], currency) * applied, HOME_CURRENCY)'
        replace: "    pounds = to_major(body[\"amount\"], currency) * applied\n    converted = to_minor(pounds, HOME_CURRENCY)"
  - title: Name the rates' cache key
    author: Mei Tanaka
    branch: rates-key
    deploys: [fx]
    edits:
      - {path: services/cambio.py, find: 'cache.get("rates")', replace: "cache.get(RATES_KEY)"}
      - {path: services/cambio.py, find: 'cache.put("rates",', replace: "cache.put(RATES_KEY,"}
      - path: services/cambio.py
        find: "RATES_SECONDS = "
        replace: "RATES_KEY = \"rates\"\nRATES_SECONDS = "
  - title: Cut cambio's database pool to two
    body: From the connection budget for granary.
    author: Owen Brennan
    branch: cambio-pool
    deploys: [fx]
    edits:
      - path: config/cambio.toml
        find: "rates_cache_seconds = 10\n"
        replace: |2
          rates_cache_seconds = 10
          db_pool_size = 2
  - title: Add a finer bucket to risk scores
    body: The dashboard cannot tell 26 from 49.
    author: Ingrid Larsen
    branch: risk-buckets
    deploys: [fraud]
    edits:
      - {path: services/sherlock.py, find: "(10, 25, 50,", replace: "(10, 25, 35, 50,"}
  - title: State the threshold as the policy does
    body: The policy says what is refused, and the code said what is allowed.
    author: Ingrid Larsen
    branch: threshold-wording
    deploys: [fraud]
    edits:
      - {path: services/sherlock.py, find: "allow = score < THRESHOLD", replace: "allow = not score >= THRESHOLD"}
  - title: Log every payment's signals at debug
    body: For tuning the weights in staging.
    author: Carla Mendes
    branch: debug-signals
    deploys: [fraud]
    edits:
      - path: services/sherlock.py
        find: "    score = sum(found.values())\n"
        replace: |2
              score = sum(found.values())
              log.debug("assessed", signals=found)
  - title: Name the velocity key
    author: Ingrid Larsen
    branch: velocity-key
    deploys: [fraud]
    edits:
      - path: services/sherlock.py
        find: "    recent_payments = await cache.count(f\"velocity:{payment['customer']}\", VELOCITY_SECONDS)"
        replace: "    key = f\"velocity:{payment['customer']}\"\n    recent_payments = await cache.count(key, VELOCITY_SECONDS)"
  - title: Tighten sherlock's statement timeout
    body: Scoring must never hold a payment up.
    author: Ingrid Larsen
    branch: sherlock-statements
    deploys: [fraud]
    edits:
      - path: config/sherlock.toml
        find: "risk_threshold = 70\n"
        replace: |2
          risk_threshold = 70
          db_statement_timeout_ms = 800
  - title: Work out a session's expiry in its own step
    author: Samuel Adeyemi
    branch: session-expiry
    deploys: [auth]
    edits:
      - path: services/janus.py
        find: '    claims = f"{session}.{int(time.time()) + SESSION_SECONDS}"'
        replace: "    expires = int(time.time()) + SESSION_SECONDS\n    claims = f\"{session}.{expires}\""
  - title: Sign tokens with hmac.digest
    body: It skips building an object for each request.
    author: Owen Brennan
    branch: hmac-digest
    deploys: [auth]
    edits:
      - path: services/janus.py
        find: 'hmac.new(signing_key.value.encode(), claims.encode(), "sha256").hexdigest()'
        replace: 'hmac.digest(signing_key.value.encode(), claims.encode(), "sha256").hex()'
  - title: Shorten janus's HTTP timeout
    body: Sign-in should fail fast.
    author: Samuel Adeyemi
    branch: janus-timeout
    deploys: [auth]
    edits:
      - path: config/janus.toml
        find: "session_seconds = 300\n"
        replace: |2
          session_seconds = 300
          http_timeout_seconds = 1.5
  - title: Double the receipts outbox in hermes
    body: Gives us about an hour of room if SQS is unreachable, for very little memory.
    author: Mei Tanaka
    branch: larger-outbox
    deploys: [payments]
    edits:
      - {path: services/hermes.py, find: "maxlen=2000", replace: "maxlen=4000"}
  - title: Name the namespace of payment references
    body: Nobody could tell why it was NAMESPACE_OID.
    author: Priya Nair
    branch: reference-namespace
    deploys: [payments]
    edits:
      - {path: services/hermes.py, find: "uuid.uuid5(uuid.NAMESPACE_OID,", replace: "uuid.uuid5(REFERENCES,"}
      - path: services/hermes.py
        find: "SQS_BATCH = 10\n"
        replace: |2
          SQS_BATCH = 10
          REFERENCES = uuid.NAMESPACE_OID
  - title: Lower-case the merchant once when screening
    author: Ingrid Larsen
    branch: screen-once
    deploys: [payments]
    edits:
      - path: services/hermes.py
        find: "    for prefix in blocked_merchants:\n        if payment[\"merchant\"].lower().startswith"
        replace: "    merchant = payment[\"merchant\"].lower()\n    for prefix in blocked_merchants:\n        if merchant.startswith"
  - title: Size receipt batches before taking them
    author: Mei Tanaka
    branch: batch-size
    deploys: [payments]
    edits:
      - path: services/hermes.py
        find: "        batch = [outbox.popleft() for _ in range(min(SQS_BATCH, len(outbox)))]"
        replace: "        size = min(SQS_BATCH, len(outbox))\n        batch = [outbox.popleft() for _ in range(size)]"
  - title: Name the oldest payment in a batch
    body: The lag is measured from it.
    author: Mei Tanaka
    branch: oldest-receipt
    deploys: [notifications]
    edits:
      - path: services/tannoy.py
        find: '    lag = time.time() - min(receipt["paid_at"] for receipt in receipts)'
        replace: "    oldest = min(receipt[\"paid_at\"] for receipt in receipts)\n    lag = time.time() - oldest"
  - title: Log acknowledged messages at debug
    author: Owen Brennan
    branch: debug-acknowledgements
    deploys: [notifications]
    edits:
      - path: services/tannoy.py
        find: "Entries=done)\n"
        replace: |2
          Entries=done)
                      log.debug("acknowledged", count=len(done))
  - title: Send stream heartbeats every three seconds
    body: One mobile carrier closes quiet connections sooner than the others do.
    author: Mei Tanaka
    branch: faster-heartbeat
    deploys: [notifications]
    edits:
      - {path: config/tannoy.toml, find: "heartbeat_seconds = 4", replace: "heartbeat_seconds = 3"}
  - title: Keep more of a complaint's text
    body: Support says that the end is often the useful part.
    author: Carla Mendes
    branch: longer-complaints
    deploys: [edge]
    edits:
      - {path: services/portico.py, find: "[:500]", replace: "[:800]"}
  - title: Name the idempotency header
    author: Samuel Adeyemi
    branch: idempotency-header
    deploys: [edge]
    edits:
      - {path: services/portico.py, find: 'headers.get("Idempotency-Key")', replace: "headers.get(IDEMPOTENCY_HEADER)"}
      - path: services/portico.py
        find: "REFUSALS = {"
        replace: "IDEMPOTENCY_HEADER = \"Idempotency-Key\"\nREFUSALS = {"
  - title: Allow request ids of up to 96 characters
    body: The Android app's new tracing ids are longer than 64 characters and were being cut short in logs.
    author: Samuel Adeyemi
    branch: longer-request-ids
    deploys: [edge, accounts, fraud, fx, ledger]
    edits:
      - {path: common/service.py, find: '"")[:64] or', replace: '"")[:96] or'}
  - title: Give status checks a second longer
    body: The release tooling sometimes reported a healthy service as failing.
    author: Owen Brennan
    branch: status-timeout
    deploys: [payments, accounts, fraud, fx, ledger]
    edits:
      - {path: common/service.py, find: "wait_for(check(), 4)", replace: "wait_for(check(), 5)"}
  - title: Keep more of an upstream's error body
    body: 200 characters often ends before the useful part.
    author: Priya Nair
    branch: longer-error-bodies
    deploys: [payments, accounts, fraud, fx]
    edits:
      - {path: common/client.py, find: "{text[:200]}", replace: "{text[:400]}"}
  - title: Log the pause before a retry at debug
    author: Owen Brennan
    branch: retry-pause
    deploys: [payments, accounts, fraud, fx]
    edits:
      - path: common/client.py
        find: "                await asyncio.sleep(self._backoff * attempt)"
        replace: "                pause = self._backoff * attempt\n                log.debug(\"backing off\", seconds=pause)\n                await asyncio.sleep(pause)"
  - title: Count busy connections in two steps
    author: Tomasz Zielinski
    branch: busy-connections
    deploys: [ledger, accounts, auth]
    edits:
      - path: common/database.py
        find: "            busy = pool.get_size() - pool.get_idle_size()"
        replace: "            opened, idle = pool.get_size(), pool.get_idle_size()\n            busy = opened - idle"
  - title: State the pool's statement cache size
    body: It is asyncpg's default, which a new version could change under us.
    author: Owen Brennan
    branch: statement-cache
    deploys: [ledger, accounts, auth]
    edits:
      - path: common/database.py
        find: "                min_size=0,\n"
        replace: |2
                          min_size=0,
                          statement_cache_size=100,
  - title: Encode cached values outside the timed call
    body: Encoding is our time, not magpie's.
    author: Mei Tanaka
    branch: encode-first
    deploys: [accounts, fraud, fx, auth]
    edits:
      - {path: common/cache.py, find: "json.dumps(value), ex", replace: "encoded, ex"}
      - path: common/cache.py
        find: '        with self._dependency.call("SET"'
        replace: "        encoded = json.dumps(value)\n        with self._dependency.call(\"SET\""
  - title: Increment counters by an explicit amount
    author: Ingrid Larsen
    branch: explicit-increment
    deploys: [fraud, auth]
    edits:
      - {path: common/cache.py, find: "incr(key))", replace: "incr(key, 1))"}
  - title: Pass the rounding mode by name
    author: Tomasz Zielinski
    branch: rounding-by-name
    deploys: [fx, payments]
    edits:
      - path: common/money.py
        find: "to_integral_value(ROUND_HALF_EVEN)"
        replace: "to_integral_value(rounding=ROUND_HALF_EVEN)"
  - title: Compare AWS statuses with a named limit
    author: Samuel Adeyemi
    branch: aws-status
    deploys: [auth, payments, notifications]
    edits:
      - path: common/aws.py
        find: '["HTTPStatusCode"]) < 500'
        replace: '["HTTPStatusCode"]) < HTTPStatus.INTERNAL_SERVER_ERROR'
      - {path: common/aws.py, find: "import json\n", replace: "import json\nfrom http import HTTPStatus\n"}
  - title: Read settings files as UTF-8
    body: Whatever the image's locale is.
    author: Carla Mendes
    branch: settings-encoding
    deploys: [accounts, fraud, fx, ledger]
    edits:
      - {path: common/config.py, find: ".read_text())", replace: '.read_text(encoding="utf-8"))'}
  - title: Document the year-end change freeze
    author: Priya Nair
    branch: change-freeze
    edits:
      - path: docs/change-freeze.md
        replace: |2
          # Change freeze

          In the last week of the financial year, a change to pacioli or to a migration needs a second
          approval, from Finance. Rollbacks never need one.
  - title: Write down what reviewers look for
    body: From the last retrospective.
    author: Carla Mendes
    branch: review-notes
    edits:
      - path: docs/reviewing.md
        replace: |2
          # Reviewing

          - Is it safe to repeat?
          - Does it work while the release before it is still running?
          - Would you know from the metrics if it broke?
