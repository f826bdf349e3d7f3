"""A PostgreSQL of a replay's own, on a loopback port."""

import asyncio
import os
import secrets
import signal
import socket
import subprocess
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

from sredrill.api.grant import SqlAccess
from sredrill.infra.children import child

_NOBODY = 65534
# PostgreSQL refuses to run as root, and as another user it must still read its programs in root's home.
# Containers often forbid the first way.
_NOT_AS_ROOT = (
    ["unshare", f"--map-user={_NOBODY}"],
    [
        *("setpriv", f"--reuid={_NOBODY}", "--securebits=+no_setuid_fixup"),
        *("--inh-caps=+dac_override", "--ambient-caps=+dac_override"),
    ],
)
_SETTINGS = (
    *("listen_addresses=127.0.0.1", "unix_socket_directories=", "dynamic_shared_memory_type=mmap"),
    *("fsync=off", "wal_level=minimal", "max_wal_senders=0", "autovacuum=off", "shared_buffers=32MB"),
    *("temp_file_limit=256MB", "log_min_error_statement=panic"),
)
_FIRST_OID = "1000000000"
"""Far from the live server's numbers, which its log may show, so that none of those means another table."""
_MOST_KIB = 256 * 1024
_ENVIRONMENT = {"PATH": f"{os.defpath}:/usr/sbin:/sbin", "LC_ALL": "C"}


def _unprivileged(postgres: Path) -> list[str]:
    if os.geteuid():
        return []
    for prefix in _NOT_AS_ROOT:
        with suppress(OSError, subprocess.CalledProcessError):
            subprocess.run([*prefix, postgres, "-V"], env=_ENVIRONMENT, capture_output=True, check=True)
            return prefix
    raise OSError("PostgreSQL does not run as root, and neither unshare nor setpriv works. Use another user.")


@asynccontextmanager
async def running(postgres: Path) -> AsyncIterator[SqlAccess]:
    """Yields its superuser's access."""
    prefix = await asyncio.to_thread(_unprivileged, postgres)
    with TemporaryDirectory(prefix="database-") as name, socket.socket() as probe:
        data, log, secret = (Path(name, each) for each in ("data", "log", "password"))
        secret.write_text(password := secrets.token_hex(16))
        for program, *arguments in (
            (
                "initdb",
                "-U",
                "dba",
                "-A",
                "scram-sha-256",
                f"--pwfile={secret}",
                "-EUTF8",
                "--no-locale",
                "-N",
            ),
            ("pg_resetwal", "-o", _FIRST_OID),
        ):
            argv = [*prefix, str(postgres.with_name(program)), *arguments, "-D", str(data)]
            async with child(argv, _ENVIRONMENT, log) as process:
                if await process.wait():
                    raise OSError(f"{program} failed: {log.read_text()[-1000:]}")
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
        probe.close()
        limited = ["sh", "-c", f'ulimit -d {_MOST_KIB}; exec "$@"', "sh", *prefix, str(postgres)]
        argv = [*limited, "-D", str(data), "-p", str(port), *(f"--{each}" for each in _SETTINGS)]
        async with child(argv, _ENVIRONMENT, log) as process:
            try:
                while "ready to accept connections" not in log.read_text():
                    if process.returncode is not None:
                        raise OSError(f"PostgreSQL did not start: {log.read_text()[-1000:]}")
                    await asyncio.sleep(0.05)
                yield SqlAccess(
                    host="127.0.0.1", port=port, database="template1", user="dba", password=password
                )
            finally:
                with suppress(ProcessLookupError, TimeoutError):  # So it frees its shared memory.
                    process.send_signal(signal.SIGQUIT)
                    async with asyncio.timeout(10):
                        await process.wait()
