"""The bank's database on a loopback port, started by the command that its chart gives it."""

import asyncio
import os
import shlex
import signal
import socket
import subprocess
import time
from contextlib import asynccontextmanager, contextmanager

import asyncpg
import yaml

from sredrill.api.grant import SqlAccess
from sredrill.infra.assets import asset
from sredrill.infra.programs import program

PASSWORD, READER_PASSWORD = "owner-password-1", "reader-password-2"
UNPRIVILEGED = ["unshare", "--map-user=65534"] if os.getuid() == 0 else []
ROWS = """
INSERT INTO entries (idempotency_key, description, booked_at)
  SELECT 'pay-' || n, 'Order ' || n, '2026-03-02 01:00Z'::timestamptz - n * interval '1s'
  FROM generate_series(1, {count}) n;
INSERT INTO postings
  SELECT id, account, sign * (id % 900 + 1) FROM entries,
    (VALUES ('card-settlement', 1), ('opening-balances', -1)) AS sides (account, sign)
  WHERE idempotency_key LIKE 'pay-%';
ANALYZE"""


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


@asynccontextmanager
async def session(access, user="bank", name="pacioli"):
    where = {"host": access.host, "port": access.port, "database": access.database}
    connection = await asyncpg.connect(
        **where, user=user, password=PASSWORD, ssl=False, server_settings={"application_name": name}
    )
    try:
        yield connection
    finally:
        connection.terminate()


async def _fill(access, count):
    async with session(access) as owner:
        for migration in sorted(asset("fixtures-app/bank/migrations").glob("*.sql")):
            await owner.execute(migration.read_text())
        await owner.execute(ROWS.format(count=count))


@contextmanager
def bank_database(folder, entries):
    """Yields the reader's access. The server's log is `folder`/log."""
    chart = subprocess.check_output([program("helm"), "template", asset("charts/bank")])
    [deployment] = [
        each
        for each in yaml.safe_load_all(chart)
        if each and (each["kind"], each["metadata"]["name"]) == ("Deployment", "granary")
    ]
    [container] = deployment["spec"]["template"]["spec"]["containers"]
    (folder / "password").write_text(PASSWORD)
    port = free_port()
    command = [word.replace("/secrets", shlex.quote(str(folder))) for word in container["command"]]
    local = [f"--port={port}", "--listen_addresses=127.0.0.1", "--unix_socket_directories=", "--fsync=off"]
    environment = {
        "PATH": f"{program('postgres').parent}:{os.defpath}",
        "PGDATA": str(folder / "data"),
        "PASSWORD": PASSWORD,
        "READONLY_PASSWORD": READER_PASSWORD,
    }
    argv = [*UNPRIVILEGED, *command, *container["args"], *local]
    with (
        (log := folder / "log").open("w") as output,
        subprocess.Popen(argv, cwd=folder, env=environment, stderr=output) as server,
    ):
        try:
            deadline = time.monotonic() + 300
            while "ready to accept connections" not in log.read_text():
                assert server.poll() is None and time.monotonic() < deadline, log.read_text()
                time.sleep(0.05)
            access = SqlAccess(
                host="127.0.0.1", port=port, database="bank", user="readonly", password=READER_PASSWORD
            )
            asyncio.run(_fill(access, entries))
            yield access
        finally:
            server.send_signal(signal.SIGQUIT)
