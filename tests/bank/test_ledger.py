"""The ledger service, as its pod runs it, against a real PostgreSQL."""

import asyncio
import os
import signal
import socket
import subprocess
import sys
import time
from contextlib import contextmanager, suppress

import aiohttp
import asyncpg
import httpx
import pytest

import auditor
import books as bookkeeping
import people
from sredrill.infra.assets import asset
from sredrill.infra.programs import program

# PostgreSQL refuses to run as root. In a user namespace it is nobody, and can still read our files.
UNPRIVILEGED = ["unshare", "--map-user=65534"] if os.getuid() == 0 else []


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


@contextmanager
def running(command, stop=signal.SIGKILL, **options):
    with subprocess.Popen(command, **options) as process:
        try:
            yield process
        finally:
            process.send_signal(stop)


@pytest.fixture(scope="module")
def bank(tmp_path_factory):
    data, database_port, port = tmp_path_factory.mktemp("postgres"), free_port(), free_port()
    initdb = [program("initdb"), "-D", data, "-U", "bank", "-A", "trust", "--no-sync", "--no-locale"]
    postgres = [program("postgres"), "-D", data, "-F", "-k", "", "-h", "127.0.0.1", "-p", str(database_port)]
    database = f"postgresql://bank@127.0.0.1:{database_port}/postgres"
    environment = {
        "GRANARY_URL": database,
        "GRANARY_PASSWORD": "unused",
        "BIND_ADDRESS": "127.0.0.1",
        "PORT": str(port),
        "DB_TIMEOUT_SECONDS": "120",
        "DB_STATEMENT_TIMEOUT_MS": "0",
    }
    url, service = f"http://127.0.0.1:{port}", [sys.executable, "-B", "-m", "services.pacioli"]
    with running(service, cwd=asset("fixtures-app/bank"), env=environment) as ledger:
        subprocess.run([*UNPRIVILEGED, *initdb], check=True, capture_output=True)
        # PostgreSQL's immediate shutdown also ends its children. Others ignore SIGQUIT in a background job.
        with running([*UNPRIVILEGED, *postgres], signal.SIGQUIT), httpx.Client(trust_env=False) as client:
            deadline = time.monotonic() + 120
            while True:
                with suppress(httpx.TransportError):
                    if client.get(f"{url}/status").is_success:
                        break
                assert ledger.poll() is None and time.monotonic() < deadline
                time.sleep(0.05)
            yield url, database


class Ledger:
    def __init__(self, session):
        self.session = session

    async def book(self, key, **amounts):
        postings = [{"account": name.replace("_", "-"), "amount": value} for name, value in amounts.items()]
        entry = {"idempotency_key": key, "description": "O'Malley's", "postings": postings}
        async with self.session.post("/entries", json=entry) as response:
            return response.status, await response.json()

    async def balance(self, account):
        async with self.session.get(f"/accounts/{account}") as response:
            return (await response.json())["balance"]


@pytest.fixture
async def ledger(bank):
    url, database = bank
    async with aiohttp.ClientSession(url) as session:
        yield Ledger(session)
    books = await asyncpg.connect(database)
    unbalanced = await books.fetch("SELECT entry FROM postings GROUP BY entry HAVING sum(amount) <> 0")
    drifted = await books.fetch(
        "SELECT id FROM accounts"
        " WHERE balance <> (SELECT coalesce(sum(amount), 0) FROM postings WHERE account = accounts.id)"
    )
    empty = await books.fetch("SELECT id FROM entries WHERE id NOT IN (SELECT entry FROM postings)")
    await books.close()
    assert (unbalanced, drifted, empty) == ([], [], [])


async def test_an_entry_sent_many_times_at_once_is_booked_once(ledger):
    before = await ledger.balance("current-1001")
    answers = await asyncio.gather(
        *(ledger.book("once", current_1001=-5, card_settlement=5) for _ in range(8))
    )
    assert sorted(body["replayed"] for _, body in answers) == [False] + [True] * 7
    assert len({body["entry"] for _, body in answers}) == 1
    assert await ledger.balance("current-1001") == before - 5


async def test_a_key_cannot_be_used_for_another_amount(ledger):
    await ledger.book("reused", current_1002=-5, card_settlement=5)
    assert (await ledger.book("reused", current_1002=-6, card_settlement=6))[0] == 409


async def test_racing_payments_cannot_overdraw(ledger):
    most = await ledger.balance("current-1003") * 2 // 3
    racing = (ledger.book(f"race-{n}", current_1003=-most, card_settlement=most) for n in range(4))
    assert sorted(status for status, _ in await asyncio.gather(*racing)) == [200, 402, 402, 402]


async def test_opposite_transfers_do_not_deadlock(ledger):
    there = [ledger.book(f"there-{n}", current_1004=-1, current_1005=1) for n in range(5)]
    back = [ledger.book(f"back-{n}", current_1005=-1, current_1004=1) for n in range(5)]
    mixed = [call for pair in zip(there, back, strict=True) for call in pair]
    assert {status for status, _ in await asyncio.gather(*mixed)} == {200}


@pytest.mark.parametrize(
    "amounts",
    [
        {"current_1006": -5, "card_settlement": 4},
        {"current_1006": 0},
        {"current_1006": -0.5, "card_settlement": 0.5},
        {"current_1006": -5, "nobody": 5},
    ],
)
async def test_a_bad_entry_moves_nothing(ledger, amounts):
    before = await ledger.balance("current-1006")
    assert (await ledger.book("bad", **amounts))[0] == 400
    assert await ledger.balance("current-1006") == before


async def test_the_audit_reads_the_tables_themselves_and_refuses_a_view_in_their_place(
    ledger, bank, monkeypatch
):
    monkeypatch.setenv("DATABASE_URL", bank[1])
    monkeypatch.setenv("DATABASE_PASSWORD", "unused")
    monkeypatch.setattr(auditor, "queued", lambda: 2)
    booked, skipped = (bookkeeping.Payment(people.REGULARS[9], key, 5, "GBP", 1, 2, 200, 5) for key in "ab")
    await ledger.book(booked.reference, current_1010=-5, card_settlement=5)
    found = (await auditor.audit([booked, skipped]))["discrepancies"]
    # Other tests' entries are explained by no payment.
    assert [
        (each["kind"], each["subject"]) for each in found if not each["detail"].startswith("no payment")
    ] == [("NotBooked", skipped.reference)]

    database = await asyncpg.connect(bank[1])
    await database.execute("ALTER TABLE receipts RENAME TO kept; CREATE VIEW receipts AS TABLE kept")
    await database.close()
    assert "receipts is not a table" in (await auditor.audit([]))["unreadable"]
