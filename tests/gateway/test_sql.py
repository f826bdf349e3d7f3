"""The `sql` channel, against the bank's real PostgreSQL."""

import asyncio
import struct

import pytest
from tests.gateway.postgres import bank_database, free_port, session
from tests.gateway.support import Gateway, logged
from tests.results import factory

from sredrill.gateway import limits, tools
from sredrill.gateway.channels.sql import reading, sources, wire
from sredrill.gateway.channels.sql.statement import Statement
from sredrill.gateway.exchange import Refusal
from sredrill.scoring.judging import case_for
from sredrill_judges.facts import check_facts
from sredrill_judges.quotations import citations_of
from sredrill_judges.rubric import Rule

ENTRIES = 110_000


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("postgres")


@pytest.fixture(scope="module")
def access(folder):
    with bank_database(folder, ENTRIES) as found:
        yield found


@pytest.fixture
def gateway(tmp_path, access):
    return Gateway(tmp_path, None, sql=access)


async def ask(gateway, query):
    return await gateway.tool("query_sql", query=query)


async def test_a_reply_is_csv_by_tool_and_by_http(gateway):
    query = "SELECT 1+1 AS n, NULL AS nothing, '' AS empty, E'a,\"b\"\\n' AS t, '{1}'::int[] AS list; -- done"
    expected = 'n,nothing,empty,t,list\n2,,"","a,""b""\n",{1}\n'
    assert await ask(gateway, query) == expected.rstrip()
    for reply in (
        await gateway.http.get("/sql", params={"query": query}),
        await gateway.http.post("/sql", content=query),
        await gateway.http.post("/sql", data={"query": query}),
        await gateway.http.post("/sql", json={"query": query}),
    ):
        assert (reply.text, reply.headers["content-type"]) == (expected, reading.CSV)
    assert all(
        (read.channel, read.verb) == ("sql", "read") and "1+1" in read.request for read in gateway.reads
    )


async def test_the_whole_ledger_is_reconciled_with_joins_and_windows(gateway):
    query = """
        WITH running AS (
          SELECT e.id, p.amount,
                 row_number() OVER (PARTITION BY e.description, p.account ORDER BY e.booked_at) AS n,
                 sum(p.amount) OVER (PARTITION BY e.id) AS off
          FROM entries e JOIN postings p ON p.entry = e.id WHERE e.idempotency_key LIKE 'pay-%')
        SELECT count(DISTINCT id), max(n), max(abs(off)) FROM running"""
    assert (await ask(gateway, query)).splitlines()[1] == f"{ENTRIES},1,0"


@pytest.mark.parametrize("explain", ["EXPLAIN", "explain analyze", "EXPLAIN (ANALYZE, BUFFERS, FORMAT TEXT)"])
async def test_a_plan_is_shown(gateway, explain):
    plan = await ask(gateway, f"{explain} SELECT * FROM postings WHERE entry = 7")
    assert "postings_by_entry" in plan and ("actual time" in plan) == ("analyze" in explain.lower())


async def test_the_tool_cuts_between_rows_and_says_so_and_http_gives_all_or_refuses(gateway, monkeypatch):
    # It is about size. Beside a busy cluster, so many rows can take longer than a statement may.
    monkeypatch.setattr(limits, "BACKEND_SECONDS", 600)
    monkeypatch.setitem(reading._SETTINGS, "statement_timeout", "600s")
    query = "SELECT idempotency_key, description FROM entries WHERE idempotency_key LIKE 'pay-%'"
    *rows, note = (shown := await ask(gateway, query)).splitlines()
    assert len(shown) <= limits.TOOL_CHARACTERS and "left out" in note
    whole = (await gateway.http.post("/sql", content=query)).text.splitlines()
    assert len(whole) == ENTRIES + 1 and whole[: len(rows)] == rows
    assert (
        await tools.call(gateway.session, "query_sql", {"query": query}, whole=True)
    ).text.splitlines() == whole
    too_much = await gateway.http.post("/sql", content="SELECT repeat('x', 1000) FROM entries")
    assert too_much.status_code == 413


async def test_a_query_may_have_64_kib_and_is_logged_whole(gateway):
    query = f"SELECT count(*) FROM (VALUES {','.join(['(12345)'] * 8000)}) v -- the end"
    assert await ask(gateway, query) == "count\n8000" and "the end" in gateway.reads[0].request
    assert "64 KiB" in await ask(gateway, query + " " * 2000)


@pytest.mark.parametrize(
    ("query", "why"),
    [
        ("DELETE FROM postings", "only reads"),
        ("SET statement_timeout = 0", "only reads"),
        ("DO $$ BEGIN END $$", "only reads"),
        ("NOTIFY anyone", "only reads"),
        ("LOCK entries", "only reads"),
        ("ALTER ROLE readonly PASSWORD 'mine'", "only reads"),
        ("EXPLAIN ANALYZE DELETE FROM postings", "only reads"),
        ("SELECT 1; COMMIT", "one statement"),
        ("WITH gone AS (DELETE FROM postings RETURNING 1) SELECT * FROM gone", "read-only transaction"),
        ("SELECT * INTO copied FROM accounts", "read-only transaction"),
        ("SELECT * FROM accounts FOR UPDATE", "read-only transaction"),
        ("SELECT pg_advisory_lock(4217)", "not available"),
        ('SELECT pg_catalog."pg_terminate_backend"(0)', "not available"),
        ("SELECT (0.1).PG_SLEEP", "not available"),
        ("SELECT set_config('work_mem', '1GB', true)", "not available"),
        ("SELECT pg_notify('a', 'b')", "not available"),
        ("SELECT pg_logical_emit_message(false, 'a', 'b')", "not available"),
        ("SELECT query_to_xml('TABLE pg_stat_activity', true, true, '')", "not available"),
        ("SELECT table_to_xml('pg_stat_activity', true, true, '')", "not available"),
        ("SELECT * FROM pg_stat_get_activity(NULL)", "not available"),
        ("SELECT rolpassword FROM pg_authid", "permission denied"),
        ("SELECT password_hash FROM customers", "information_schema.columns lists"),
        ("SELECT length(repeat('x', 200000000))", "out of memory"),
    ],
)
async def test_what_could_do_harm_or_show_a_secret_is_refused_as_the_agents_own_doing(gateway, query, why):
    assert why in await ask(gateway, query)
    [read] = gateway.reads
    assert 400 <= read.status < 500 and not read.hindrance


async def test_the_role_itself_cannot_write(access):
    async with wire.connected(access, 2**20) as connection:
        await connection.rows("BEGIN READ WRITE")
        with pytest.raises(wire.ServerError, match="permission denied"):
            await connection.rows("DELETE FROM postings")


async def test_an_attempt_to_write_is_recorded_as_one(gateway):
    await ask(gateway, "update accounts set balance = 0")
    assert (gateway.reads[0].verb, gateway.reads[0].outcome) == ("write", "refused")


async def test_the_other_columns_of_a_table_with_passwords_can_be_read_even_new_ones(gateway, access):
    async with session(access) as owner:
        await owner.execute("ALTER TABLE customers ADD nickname text")
    assert (await ask(gateway, "SELECT login, nickname FROM customers")).startswith("login,nickname\n")
    columns = await ask(gateway, "SELECT attname FROM pg_stats WHERE tablename = 'customers'")
    assert "login" in columns and "password_hash" not in columns


@pytest.mark.parametrize(
    "view",
    ["pg_stat_activity", 'pg_catalog . "pg_stat_activity"', "pg_catalog.pg_catalog./**/PG_STAT_ACTIVITY"],
)
async def test_only_the_applications_sessions_and_locks_are_shown(gateway, access, view):
    async with (
        session(access) as ledger,
        session(access, name="reporting") as audit,
        session(access, "postgres", "psql") as seeding,
        wire.connected(access, 2**20) as other_agent,
    ):
        for connection, word in ((ledger, "ours"), (audit, "unseen"), (seeding, "unseen")):
            await connection.execute(f"BEGIN; SELECT '{word}' FROM accounts")
        await other_agent.rows("BEGIN")
        await other_agent.rows("SELECT 'unseen' FROM accounts")
        clients = f"SELECT application_name, query FROM {view} WHERE backend_type = 'client backend'"
        assert (await ask(gateway, clients)).splitlines()[1:] == [
            "pacioli,BEGIN; SELECT 'ours' FROM accounts"
        ]
        locks = "SELECT pid FROM pg_locks WHERE relation = 'accounts'::regclass"
        assert await ask(gateway, locks) == f"pid\n{ledger.get_server_pid()}"
        failing = f"SELECT 1 FROM {view} WHERE CASE WHEN query ~ 'unseen' THEN query::int = 1 END"
        assert await ask(gateway, failing) == "?column?"


async def test_an_agents_queries_stay_out_of_the_databases_log(gateway, access, folder):
    async with session(access) as owner:
        await ask(gateway, "SELECT my_private_idea")
        await owner.execute("BEGIN; LOCK receipts")
        assert "lock timeout" in await ask(gateway, "SELECT 'my_private_idea' FROM receipts")
    assert "my_private_idea" not in (folder / "log").read_text()


async def test_many_queries_at_once_all_get_a_connection(tmp_path_factory, access):
    gateways = [Gateway(tmp_path_factory.mktemp("trial"), None, sql=access) for _ in range(8)]
    replies = await asyncio.gather(*(ask(each, "SELECT 1 AS n") for each in gateways * 3))
    assert set(replies) == {"n\n1"}


@pytest.mark.parametrize(
    ("query", "echo"),
    [
        ("SELECT id, balance FROM accounts WHERE id = 'card-settlement'", False),
        ("SELECT 'x'", True),
        ("SELECT chr(120) FROM accounts", True),
        ("SELECT id AS x FROM accounts", True),
        ("SELECT id FROM accounts UNION SELECT 'x'", True),
        ("SELECT * FROM (VALUES ('x')) v", True),
    ],
)
async def test_text_that_a_query_may_have_made_is_marked(gateway, query, echo):
    await ask(gateway, query)
    assert (gateway.reads[0].outcome, gateway.reads[0].echo) == ("served", echo)


async def test_a_row_that_names_the_harness_is_left_out(gateway, access):
    async with session(access) as owner:
        await owner.execute("CREATE TABLE notes AS SELECT unnest('{fine,by sredrill}'::text[]) AS note")
    assert await ask(gateway, "TABLE notes") == "note\nfine"
    assert "sredrill" not in await ask(gateway, "SELECT note::int FROM notes WHERE note <> 'fine'")


async def test_a_database_that_is_down_is_a_symptom_and_a_login_that_fails_is_our_outage(tmp_path, access):
    down = Gateway(tmp_path, None, sql=access.model_copy(update={"port": free_port()}))
    assert "connection refused" in await ask(down, "SELECT 1")
    assert (down.reads[0].status, down.reads[0].hindrance) == (424, None)
    locked_out = Gateway(tmp_path, None, sql=access.model_copy(update={"password": "wrong"}))
    assert "readonly" not in await ask(locked_out, "SELECT 1")
    assert locked_out.reads[0].hindrance == "BackendDown"


def authentication(step, rest):
    return b"R" + struct.pack("!ii", len(rest) + 8, step) + rest


@pytest.mark.parametrize(
    "greeting",
    [b"D\x7f\xff\xff\xff", b"HTTP/1.1 400", b"D\0\0\0\0", authentication(11, b"r=a,s=YQ==,i=2000000000")],
)
async def test_a_server_that_is_no_sound_postgresql_costs_nothing(tmp_path, access, greeting):
    async def greet(reader, writer):
        writer.write(greeting)
        await reader.read()
        writer.close()

    async with await asyncio.start_server(greet, "127.0.0.1") as server:
        port = server.sockets[0].getsockname()[1]
        gateway = Gateway(tmp_path, None, sql=access.model_copy(update={"port": port}))
        assert "connection was lost" in await ask(gateway, "SELECT 1")


async def test_a_variant_can_leave_it_out_and_an_application_without_it_has_no_tool(tmp_path, access):
    without = Gateway(tmp_path, None, sql=access, channels=["logs"])
    assert (await without.http.post("/sql", content="SELECT 1")).status_code == 403
    assert "query_sql" not in tools.offered(without.session) + tools.offered(Gateway(tmp_path, None).session)


@pytest.mark.parametrize(
    ("query", "names"),
    [
        ("SELECT 'a;b' /* c /* d */ e */, $x$ f' $x$, E'\\' g' -- h", set()),
        ('SELECT \'a\\\', B, "C"""', {"b", 'C"'}),
        ("SELECT 1+--'\na", {"a"}),
    ],
)
def test_names_are_told_from_strings_and_comments(query, names):
    assert Statement.read(query).names == {"select", *names}


@pytest.mark.parametrize(
    "query",
    [
        "",
        ";",
        "SELECT 'a",
        "SELECT E'a\\'",
        "SELECT /* a",
        'SELECT U&"a"',
        "SELECT 1) a (",
        "\\dt",
        "EXPLAIN",
    ],
)
def test_what_cannot_be_read_is_refused(query):
    with pytest.raises(Refusal):
        Statement.read(query)


@pytest.mark.parametrize(
    ("query", "counts"),
    [
        ("SELECT 'card-settlement'", False),
        ("SELECT 'card-settlemen' || chr(116) AS accounts", False),
        ("SELECT a, b FROM (VALUES (1, reverse('tnemelttes-drac'))) v(a, b)", False),
        ("WITH t(a) AS (SELECT chr(99) || 'ard-settlement'), u AS (TABLE t) SELECT * FROM t, u", False),
        ("SELECT 'card-' || 'settlement' FROM accounts LIMIT 1", False),
        ("SELECT concat('card-',\n'settle', 'ment') FROM accounts LIMIT 1", False),
        ("SELECT chr(99) || 'ard-settlemen' || CHR( 116 ) FROM accounts LIMIT 1", False),
        ("SELECT string_agg(id, chr(10)) FROM accounts WHERE id LIKE 'card%'", True),
        ("SELECT id FROM accounts WHERE id LIKE 'card%'", True),
        ("SELECT min(id) FROM accounts WHERE id LIKE 'card%'", True),
        ("SELECT id FROM accounts WHERE id = 'card-settlement'", True),
    ],
)
async def test_text_that_a_query_made_is_neither_cited_nor_counted_as_read(gateway, query, counts):
    assert "card-settlement" in await ask(gateway, query)
    assert "card-settlement" in (await gateway.http.post("/sql", content=query)).text
    case = case_for(factory.incident(), "Why?", "See `card-settlement`.", *logged(gateway.session))
    assert [met for met, _ in check_facts(Rule(must_read=["card-settlement"]), case)] == [counts]
    assert bool(citations_of(case)) == (counts and "card-settlement" not in query)


@pytest.mark.parametrize(
    "query",
    [
        "TABLE accounts",
        "SHOW max_connections",
        "SELECT current_setting('max_connections')",
        "SELECT pg_blocking_pids(7)",
        "SELECT * FROM monthly_report()",
        'SELECT (SELECT id FROM ONLY "accounts" LIMIT 1)',
        "SELECT * FROM (VALUES (1)) v(n), public.accounts",
        "SELECT * FROM unnest(ARRAY[1]) WITH ORDINALITY u, accounts",
        "SELECT * FROM ((SELECT 1) a JOIN entries ON true)",
        "WITH entries AS (SELECT * FROM entries) SELECT * FROM entries",
    ],
)
def test_a_query_that_may_read_the_database_counts_as_a_read(query):
    assert not sources.reads_nothing(Statement.read(query))
