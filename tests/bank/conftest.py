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

from sredrill.infra.assets import asset
from sredrill.infra.programs import program

# The chart ships these as scripts that import one another by their bare names.
sys.path.insert(0, str(asset("charts/bank/files")))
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
