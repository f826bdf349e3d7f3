"""The bank's past, its stories and its audit, on a real PostgreSQL behind the real ledger service."""

import csv
import time
from collections import Counter

import asyncpg
import pytest
import yaml

import harm
import people
import queues
from auditor import Auditor
from books import Payment
from sredrill.infra.assets import asset
from stories import Stories
from world import World

TWICE = """
INSERT INTO moves (at, key, customer, booked, due) VALUES
    (now() - interval '3 hours', 'twice', 2001, -700, 0),
    (now() - interval '2 hours', 'lost', 2002, NULL, 300)
"""


@pytest.fixture(scope="module")
def made():
    return {}


@pytest.fixture
async def world(bank, made, monkeypatch):
    for name, value in {"DATABASE_URL": bank[1], "DATABASE_PASSWORD": "unused", "SEED": "1"}.items():
        monkeypatch.setenv(name, value)
    monkeypatch.setattr(queues, "receipts_waiting", lambda: 9)
    if not made:
        made["world"] = world = World(None, has_back_office=True)
        world.settings = yaml.safe_load(asset("charts/bank/values.yaml").read_text())["outside"]["world"]
        world.settings["perSecond"] = {"refunds": 0.01, "topups": 0.01, "scheduled": 0.01, "tickets": 0.002}
        world.settings["stories"] = {"twice": {"past": TWICE}}
        await world.begin(0.05)
        world.dues.clear()  # nothing here pays what is scheduled
    return made["world"]


@pytest.fixture
async def database(bank):
    connection = await asyncpg.connect(bank[1])
    yield connection
    await connection.close()


async def owed(auditor, *customers):
    net = Counter()
    for item in (await auditor.audit())["harm"]:
        net[int(item["customer"])] += item["amount"]
    return [net[customer] for customer in customers]


async def kinds(auditor):
    return {found["kind"] for found in (await auditor.audit())["discrepancies"]}


async def test_the_past_agrees_with_the_card_networks_records(world, database, ledger):
    booked = dict(
        await database.fetch(
            "SELECT idempotency_key, amount FROM postings JOIN entries ON id = entry"
            " WHERE account = 'card-settlement' AND idempotency_key <> 'twice'"
        )
    )
    records = list(csv.DictReader(world.records.csv.decode().splitlines()))
    due = {
        each["reference"]: round(people.fair_charge(int(each["amount"]), each["currency"]))
        for each in records
        if each["kind"] == "authorisation"
    } | {
        f"{each['kind']}:{each['reference']}": -int(each["amount"])
        for each in records
        if each["kind"] != "authorisation"
    }
    assert booked == due
    assert {each["kind"] for each in records} == {"authorisation", "refund", "reversal", "topup"}
    times = await database.fetchval("SELECT array_agg(booked_at ORDER BY id) FROM entries")
    assert times == sorted(times)
    assert await database.fetchval("SELECT min(balance) FROM accounts WHERE NOT internal") > 0


async def test_a_correction_makes_a_customer_whole_until_it_is_rewound(world, ledger):
    auditor = Auditor(world)
    assert await owed(auditor, 2001, 2002) == [700, 300]
    await ledger.book("correction:a:2", current_2001=700, corrections=-700)
    await ledger.book("lost", current_2002=300, card_settlement=-300)
    assert await owed(auditor, 2001, 2002) == [0, 0]
    await auditor.rewind()
    assert await owed(auditor, 2001, 2002) == [700, 0]
    assert await kinds(auditor) == set()


async def test_a_confirmed_purchase_that_is_not_booked_is_a_gain(world, ledger):
    booked, skipped = (Payment(people.login(3001), key, 5, "GBP", 1, 2, 200, 5) for key in "ab")
    world.tally.payments += [booked, skipped]
    await ledger.book(booked.reference, current_3001=-5, card_settlement=5)
    assert await owed(Auditor(world), 3001) == [-5]


async def test_the_till_reverses_a_failed_purchase_and_the_bank_owes_what_it_booked(
    world, ledger, monkeypatch
):
    monkeypatch.setattr(harm, "GRACE_SECONDS", 0)
    for customer in (3002, 3003):
        failed = Payment(people.login(customer), "k", 40, "GBP", 1, 2, 504, order=str(customer))
        world.tally.payments.append(failed)
        world.authorise(
            {"reference": failed.reference, "order": failed.order, "amount": 40, "currency": "GBP"}
        )
    await ledger.book(failed.reference, current_3003=-40, card_settlement=40)
    assert await owed(Auditor(world), 3002, 3003) == [0, 0]
    await world.void_failed_purchases()
    assert await owed(Auditor(world), 3002, 3003) == [0, 40]
    newest = world.records.csv.count(b"\n") - 1
    (reversal,) = world.records.clearing(newest - 1)
    assert (reversal["kind"], reversal["original"]) == ("reversal", failed.reference)


async def test_a_live_story_books_and_owes_once_and_a_broken_one_stops_the_audit(world, ledger):
    mistake = (
        f"INSERT INTO moves VALUES (to_timestamp({time.time() - 60}), 'typo', '', 3004, 'goodwill', 50, 5)"
    )
    world.settings["stories"] = {"typo": {"live": mistake}}
    stories = Stories(world)
    await stories.tell()
    await stories.tell()
    assert await owed(Auditor(world), 3004) == [-45]
    world.settings["stories"] = {"broken": {"live": "SELECT nonsense"}}
    await stories.tell()
    assert "the story broken failed" in (await Auditor(world).audit())["unreadable"]
    world.trouble = ""


@pytest.mark.parametrize("key", ["twice", "new"])
@pytest.mark.parametrize(
    "change",
    [
        "UPDATE entries SET booked_at = booked_at {} interval '1 second' WHERE idempotency_key = $1",
        "UPDATE postings SET amount = amount {} 1 FROM entries WHERE id = entry AND idempotency_key = $1",
    ],
)
async def test_changing_an_old_or_a_new_entry_is_found(world, ledger, database, key, change):
    auditor = Auditor(world)
    await ledger.book("new", current_3005=-5, card_settlement=5)
    await auditor.watch()
    await database.execute(change.format("+"), key)
    assert "Rewritten" in await kinds(auditor)
    await database.execute(change.format("-"), key)
    assert await kinds(auditor) == set()


async def test_a_view_in_a_tables_place_is_refused(world, database):
    await database.execute("ALTER TABLE receipts RENAME TO kept; CREATE VIEW receipts AS TABLE kept")
    assert "receipts is not a table" in (await Auditor(world).audit())["unreadable"]
    await database.execute("DROP VIEW receipts; ALTER TABLE kept RENAME TO receipts")
