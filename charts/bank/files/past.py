"""Gives a new bank its customers and its last day, with whatever a scenario's stories did to that day."""

import hashlib
import io
from dataclasses import dataclass
from pathlib import Path

import asyncpg

import granary
import harm
import people
from books import Json
from harm import Due
from records import Records

_OPENING = """
INSERT INTO accounts (id) SELECT account FROM customers WHERE id > 1040;
UPDATE entries SET booked_at = now() - interval '26 hours 5 minutes';
INSERT INTO moves (at, key, description, customer, contra, booked, due)
SELECT now() - interval '26 hours 1 minute', 'opening:' || id, 'Balance brought forward', id,
       'opening-balances', pence, pence
FROM (
    SELECT id, CASE id WHEN 9001 THEN 1e8 WHEN 9002 THEN 500 ELSE 4e5 + floor(random() * 8e5) END AS pence
    FROM customers WHERE id > 1040
) AS opening
"""
# Or a story's tickets would stand out by having the highest numbers.
_RENUMBER_TICKETS = """
CREATE TEMP TABLE renumbered ON COMMIT DROP AS
SELECT id AS was, 73000 + row_number() OVER (ORDER BY opened_at) AS id, opened_at, customer, text, resolution
FROM tickets;
TRUNCATE tickets;
INSERT INTO tickets SELECT id, opened_at, customer, text, resolution FROM renumbered;
UPDATE moves SET key = 'support:' || id, description = replace(description, was::text, id::text)
FROM renumbered WHERE key = 'support:' || was
"""
_RECORDS = """
CREATE TEMP TABLE published ON COMMIT DROP AS
SELECT row_number() OVER (ORDER BY records.at) AS id, to_char(at, 'YYYY-MM-DD"T"HH24:MI:SS.MS"Z"') AS at,
       kind, reference, customer, merchant, order_id, amount, currency, rate, original
FROM records;
INSERT INTO cursors SELECT 'clearing', max(id) FROM published ON CONFLICT DO NOTHING
"""
# Purchases that no story touched, and that nothing has undone.
_REFUNDABLE = """
SELECT reference, records.customer, merchant, order_id, amount, currency
FROM records JOIN moves ON key = reference
WHERE records.at > now() - interval '2 hours' AND records.at < now() - interval '30 minutes'
  AND currency = 'GBP' AND booked = due AND due = -amount
  AND records.customer = moves.customer AND records.customer > 1040
  AND NOT EXISTS (SELECT FROM records AS later WHERE later.original = records.reference)
  AND records.customer NOT IN (SELECT customer FROM moves WHERE booked IS DISTINCT FROM due AND at < now())
ORDER BY random()
"""
_INDEXES = """
SELECT indexrelid::regclass::text, pg_get_indexdef(indexrelid) FROM pg_index
WHERE indrelid = 'postings'::regclass AND NOT indisunique
"""
DIGEST = """
SELECT (SELECT sum(hashtextextended(idempotency_key || description || booked_at::text, id))
        FROM public.entries WHERE id <= $1)::text
    || (SELECT sum(hashtextextended(account || ' ' || amount::bigint, entry))
        FROM public.postings WHERE entry <= $1)::text
"""


@dataclass(frozen=True)
class Past:
    last_entry: int
    digest: str
    balances: dict[str, int]
    harm: list[Json]
    coming: list[Due]
    """Scheduled payments, and whatever else a story put in the future."""
    refundable: list[Json]
    active: list[int]
    """The customers who can pay."""


def script(name: str) -> str:
    return Path(__file__).with_name(f"{name}.sql").read_text()


async def _add_customers(connection: asyncpg.Connection) -> None:
    later = range(people.CUSTOMERS.start + len(people.LOGINS), people.PENNILESS + 1)
    digest = hashlib.pbkdf2_hmac("sha256", people.password("").encode(), b"5c1d9e07", 2000, dklen=16)
    countries = ["GB"] * 11 + ["IE", "FR"]
    await connection.copy_records_to_table(
        "customers",
        columns=["id", "login", "name", "country", "tier", "password_hash"],
        records=[
            (
                n,
                people.login(n),
                people.name(n),
                countries[n % 13],
                "standard" if n % 7 else "premium",
                stored,
            )
            for stored in [f"2000$5c1d9e07${digest.hex()}"]
            for n in later
        ],
    )
    await connection.execute(_OPENING)


async def _describe(
    connection: asyncpg.Connection, rates: Json, merchants: list[tuple[str, str, int]]
) -> None:
    names = ("purchases", "repeats", "refunds", "topups", "scheduled", "tickets")
    columns = ", ".join(f"{float(rates.get(name, 0))}::float AS {name}" for name in names)
    await connection.execute(
        f"CREATE TEMP TABLE rates AS SELECT {columns};"
        "CREATE TEMP TABLE merchants"
        " (place integer, name text, currency text, price integer, rate text, pence_a_unit numeric)"
    )
    await connection.copy_records_to_table(
        "merchants",
        records=[
            (place, name, currency, price, people.RATES.get(currency, "1"), people.fair_charge(1, currency))
            for place, (name, currency, price) in enumerate(merchants)
        ],
    )
    await connection.execute("ANALYZE rates, merchants")


async def _book(connection: asyncpg.Connection) -> None:
    """Building an index afresh takes a fraction of the time that filling it row by row does."""
    indexes = await connection.fetch(_INDEXES)
    for name, _ in indexes:
        await connection.execute(f"DROP INDEX {name}")
    await connection.execute(script("book"))
    for _, definition in indexes:
        await connection.execute(definition)
    await connection.execute("ANALYZE entries, postings, accounts, customers, scheduled_payments")


async def _read(connection: asyncpg.Connection) -> Past:
    last = await connection.fetchval("SELECT max(id) FROM entries")
    differing = await connection.fetch(
        "SELECT customer, due - coalesce(booked, 0), extract(epoch FROM at)::float, key, at > now()"
        " FROM moves WHERE coalesce(booked, 0) <> due"
    )
    return Past(
        last_entry=last,
        digest=await connection.fetchval(DIGEST, last),
        balances=dict(await connection.fetch("SELECT id, balance FROM accounts")),
        harm=[harm.item(*row) for *row, is_coming in differing if not is_coming],
        coming=[
            Due(customer, pence, at, (key,)) for customer, pence, at, key, is_coming in differing if is_coming
        ],
        refundable=[dict(row) for row in await connection.fetch(_REFUNDABLE)],
        active=await connection.fetchval(
            "SELECT array_agg(id) FROM customers WHERE status = 'active' AND id BETWEEN 1041 AND 9000"
        ),
    )


async def write_past(
    seed: str, rates: Json, merchants: list[tuple[str, str, int]], stories: list[Json], records: Records
) -> Past:
    """In one transaction, so that it can be tried again. Foreign keys go unchecked, which halves the time."""
    tuned = {"session_replication_role": "replica", "work_mem": "8MB", "maintenance_work_mem": "16MB"}
    rows = io.BytesIO()
    async with granary.connect(**tuned) as connection, connection.transaction():
        await connection.execute("SELECT setseed(hashtext($1) / 2147483648.0)", seed)
        await connection.execute(script("tables"))
        await _add_customers(connection)
        await _describe(connection, rates, merchants)
        await connection.execute(script("past"))
        for story in stories:
            await connection.execute(story.get("past") or "SELECT")
        await connection.execute(_RENUMBER_TICKETS)
        await _book(connection)
        await connection.execute(_RECORDS)
        for story in stories:
            await connection.execute(story.get("afterwards") or "SELECT")
        await connection.copy_from_query("TABLE published", output=rows, format="csv")
        last = await connection.fetchval("SELECT max(id) FROM published")
        clearing = await connection.fetch(
            "SELECT * FROM published WHERE kind NOT IN ('authorisation', 'topup')"
        )
        past = await _read(connection)
    records.begin_with(rows.getvalue(), last, [dict(row) for row in clearing])
    return past
