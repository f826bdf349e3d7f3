"""Runs one statement so that it changes nothing, and shows none of the sessions that are hidden."""

import json
import re

from sredrill.gateway import harness_words, limits
from sredrill.gateway.channels.sql.statement import Statement
from sredrill.gateway.channels.sql.wire import Connection, Row, TooMuch
from sredrill.gateway.exchange import Refusal, Reply

CSV = "text/csv; charset=utf-8"
CUT = 206
"""The status of a reply that has only the first rows."""
STATEMENT_SECONDS = 25
ALLOWANCE = 6 * limits.RESPONSE_BYTES
"""On the wire, where a narrow row takes several times the bytes of its CSV."""

_SETTINGS = {
    "statement_timeout": f"{STATEMENT_SECONDS}s",
    "lock_timeout": "2s",
    "idle_in_transaction_session_timeout": "30s",
    "client_connection_check_interval": "500ms",  # ends a query whose reply is no longer wanted
    "work_mem": "8MB",
    "max_parallel_workers_per_gather": "0",
    "jit": "off",
    "synchronize_seqscans": "off",  # or a scan would begin where the last was cut short
    "standard_conforming_strings": "on",  # as statement.py reads them
}
# PostgreSQL marks as volatile every function that may have an effect. These have none.
_HARMLESS = re.compile(
    r"random(_normal)?|gen_random_uuid|uuidv[47]|clock_timestamp|timeofday|system|bernoulli|pg_blocking_pids"
    r"|pg_(relation|total_relation|table|indexes|database)_size|pg_is_in_recovery|pg_sequence_last_value"
    r"|pg_current_wal_(insert_|flush_)?lsn|pg_xact_status|pg_partition_(tree|ancestors)"
)
# These have no effect either, but read sessions past the filter, or a view that is named in a string.
_PAST_THE_FILTER = re.compile(
    r"pg_stat_get_(activity|backend_\w+|progress_info)|pg_stat_statements\w*|\w+_to_xml\w*"
)
BY_SESSION = (
    *("pg_stat_activity", "pg_locks", "pg_stat_ssl", "pg_stat_gssapi", "pg_stat_replication"),
    *(
        f"pg_stat_progress_{each}"
        for each in ("analyze", "basebackup", "cluster", "copy", "create_index", "vacuum")
    ),
)
_VOLATILE = """
SELECT proname FROM pg_catalog.pg_proc
WHERE provolatile = 'v' AND prorettype <> 'trigger'::regtype
  AND proname IN (SELECT json_array_elements_text($1::json))"""
# The load generator connects as a superuser, or as `reporting`. Other agents have this connection's role.
_SHOWN = """
SELECT pid, application_name, query FROM pg_catalog.pg_stat_activity
WHERE application_name <> 'reporting' AND NOT EXISTS (
  SELECT FROM pg_catalog.pg_roles WHERE oid = usesysid AND (rolsuper OR rolname = current_user))"""


async def begin(connection: Connection) -> None:
    """Opens a transaction that is never committed."""
    await connection.rows("BEGIN ISOLATION LEVEL REPEATABLE READ, READ ONLY")
    settings = ", ".join(f"set_config('{name}', '{value}', true)" for name, value in _SETTINGS.items())
    if await connection.rows(f"SELECT {settings} WHERE current_setting('is_superuser') = 'off'") == []:
        raise PermissionError("the role is a superuser")


async def check(connection: Connection, statement: Statement) -> None:
    """Refuses what a read-only transaction allows, such as advisory locks, signals, settings and sleeping."""
    volatile = [row[0] for row in await connection.rows(_VOLATILE, json.dumps(list(statement.names))) if row]
    refused = [name for name in volatile if not _HARMLESS.fullmatch(name)]
    if refused := refused + sorted(filter(_PAST_THE_FILTER.fullmatch, statement.names)):
        raise Refusal(403, f"{refused[0][:63]} is not available on this connection, which only reads.")


async def session_views(connection: Connection) -> dict[str, str]:
    """A query for each view of sessions. The server keeps its list of them until the transaction ends."""
    shown = [row[0] for row in await connection.rows(_SHOWN) if row and not harness_words.find_in(row)]
    pids = ",".join(pid for pid in shown if pid.isdecimal())
    return {
        name: f"SELECT * FROM pg_catalog.{name} WHERE pid IS NULL OR pid = ANY ('{{{pids}}}')"
        for name in BY_SESSION
    }


async def as_csv(connection: Connection, query: str, asked: str, most: int) -> Reply:
    """Whole rows, up to `most` bytes."""
    body = bytearray()
    try:
        async for row in connection.stream(query):
            line = _line(row)
            if harness_words.foreign(line, asked):
                continue
            if len(body) + len(content := line.encode()) > most:
                return Reply(bytes(body), CUT, CSV)
            body += content
    except TooMuch:
        return Reply(bytes(body), CUT, CSV)
    return Reply(bytes(body), 200, CSV)


_NEEDS_QUOTES = re.compile(r'[",\r\n]|^$').search


def _line(row: Row) -> str:
    """As PostgreSQL's own CSV has it: NULL is nothing, and empty text is quoted."""
    fields = (
        "" if each is None else '"' + each.replace('"', '""') + '"' if _NEEDS_QUOTES(each) else each
        for each in row
    )
    return ",".join(fields) + "\n"
