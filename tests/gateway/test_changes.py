"""Write access, as far as it can be tried without a cluster. The rest is in tests/live/test_writes.py."""

import asyncio
import json
from copy import deepcopy

import httpx
import pytest
from hypothesis import given
from hypothesis import strategies as st
from tests.gateway.support import NAMESPACE, Gateway, logged, seeded

from sredrill.api.change import WriteAccess
from sredrill.gateway import changes, harness_words, limits, tools
from sredrill.gateway.channels.kubernetes import hidden, rules
from sredrill.gateway.channels.source import deploys, pushes
from sredrill.gateway.exchange import Refusal

ACCESS = WriteAccess(kubernetes_token="editor", images=["shop:1"])
SETTINGS = f"/api/v1/namespaces/{NAMESPACE}/configmaps/settings"
MERGE = {"content-type": "application/merge-patch+json"}
WORDS = st.sampled_from(["a", "b", "c", "chaos-mesh.org/x", "sredrill"])
TREES = st.recursive(
    WORDS,
    lambda inner: (
        st.dictionaries(WORDS, inner, max_size=3)
        | st.dictionaries(WORDS, inner, max_size=3).map(
            lambda named: [{"name": name, "value": value} for name, value in named.items()]
        )
    ),
    max_leaves=8,
)


@seeded
@given(st.dictionaries(WORDS, TREES, max_size=4))
def test_an_edit_of_a_filtered_object_changes_that_and_no_more(real):
    shown = harness_words.scrub(real)
    assert hidden.restored(real, shown, deepcopy(shown) | {"new": "1"}) == real | {"new": "1"}
    emptied = hidden.restored(real, shown, {})
    assert all(emptied[key] == real[key] for key in real.keys() - shown.keys())


def test_hidden_members_of_a_list_keep_their_place_and_cannot_be_overwritten():
    real = {
        "args": ["run", "--hook=sredrill", "-v"],
        "env": [{"name": "SREDRILL", "value": "1"}, {"name": "A"}],
    }
    edited = {"args": ["run", "-q"], "env": [{"name": "SREDRILL", "value": "2"}, {"name": "B"}]}
    assert hidden.restored(real, harness_words.scrub(real), edited) == {
        "args": ["run", "--hook=sredrill", "-q"],
        "env": [{"name": "SREDRILL", "value": "1"}, {"name": "B"}],
    }


@pytest.mark.parametrize(
    ("message", "told"),
    [
        (
            'patch: Invalid value: "{"data":{"a":"c2VjcmV0"}}": unknown field',
            'patch: Invalid value: "...": unknown field',
        ),
        ("pod updates may not change fields\n- Image: other", "pod updates may not change fields"),
        ('User "system:serviceaccount:ext-1:editor" cannot', "the request could not be served"),
        ('Apply failed: conflict with "chaos-controller-manager"', "the request could not be served"),
    ],
)
def test_errors_lose_what_they_quote_of_the_stored_object(message, told):
    assert hidden.told(message) == told


def test_what_a_workload_had_already_may_stay_but_not_grow():
    def job(seconds, **container):
        pod = {
            "terminationGracePeriodSeconds": seconds,
            "containers": [{"name": "a", "image": "shop:1"} | container],
        }
        return {
            "kind": "CronJob",
            "metadata": {},
            "spec": {"jobTemplate": {"spec": {"template": {"spec": pod}}}},
        }

    assert rules.objection(ACCESS, job(600), job(600, args=["-v"])) is None
    assert "at most" in rules.objection(ACCESS, job(600), job(601))
    assert "at most" in rules.objection(ACCESS, None, job(600))
    hook = {"preStop": {"httpGet": {"host": "192.0.2.1"}}, "stopSignal": "SIGTERM"}
    assert "host" in rules.objection(ACCESS, None, job(1, lifecycle=hook))


def packet(line):
    return b"%04x%s" % (len(line) + 4, line)


@seeded
@given(
    st.lists(
        st.sampled_from(["refs/heads/", "main", "MAIN", "fix", "/", "..", "\0", " ", "\n", "refs/tags/"]),
        max_size=4,
    ),
    st.binary(max_size=4),
)
def test_no_push_that_is_let_through_moves_main_or_anything_but_a_branch(parts, noise):
    ref = "".join(parts).encode()
    for body in (packet(b"0" * 40 + b" " + b"1" * 40 + b" " + ref) + b"0000" + noise, noise + ref):
        try:
            wanted = pushes.branches(body)
        except Refusal:
            continue
        for name in wanted:
            assert name.lower() != "main" and ref.startswith(f"refs/heads/{name}".encode())


@pytest.mark.parametrize(
    ("paths", "names"),
    [
        (["services/till.py", "config/till.toml"], ["till"]),
        (["services/till.py", "common/until.py"], ["till", "stock"]),
    ],
)
def test_a_shared_file_is_deployed_everywhere(paths, names):
    assert deploys.touched(["till", "stock"], paths) == names


def test_a_text_too_long_to_compare_is_shown_whole():
    lines = changes.diff("big", "a\n" * 4000, "b\n" * 4000).splitlines()
    assert (lines.count("-a"), lines.count("+b")) == (4000, 4000)


class OneConfigMap:
    """An API server whose real writes wait for `answer`."""

    def __init__(self):
        self.stored = {
            "kind": "ConfigMap",
            "metadata": {"name": "settings", "namespace": NAMESPACE},
            "data": {},
        }
        self.writing, self.answer, self.trouble = asyncio.Event(), asyncio.Event(), None
        self.writes = 0

    async def __call__(self, request):
        result = self.stored | json.loads(request.content or "{}")
        if request.method == "PATCH" and "dryRun" not in request.url.params:
            self.stored = result
            self.writes += 1
            self.writing.set()
            await self.answer.wait()
            if self.trouble:
                raise self.trouble("no answer")
        return httpx.Response(200, json=result)


@pytest.mark.parametrize("trouble", [None, httpx.ReadTimeout, httpx.ReadError, httpx.RemoteProtocolError])
async def test_a_write_is_sent_once_and_recorded_though_the_client_hangs_up_or_the_answer_is_lost(
    tmp_path, trouble
):
    server = OneConfigMap()
    server.trouble = trouble
    gateway = Gateway(tmp_path, server, writes=ACCESS)
    client = asyncio.create_task(gateway.kubernetes.patch(SETTINGS, json={"data": {"a": "b"}}, headers=MERGE))
    await server.writing.wait()
    if not trouble:
        client.cancel()
    server.answer.set()
    await asyncio.gather(client, return_exceptions=True)
    async with gateway.session.writing:
        [change] = gateway.session.changes
    assert change.fields == ["data.a"] and change.diff.startswith(changes.UNCONFIRMED) == bool(trouble)
    assert server.writes == 1


async def test_writes_stop_at_their_limit_and_later_reads_count_as_echoes(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "CHANGES", 1)
    server = OneConfigMap()
    server.answer.set()
    gateway = Gateway(tmp_path, server, writes=ACCESS)
    await gateway.kubernetes.get(SETTINGS)
    for value in "12":
        await gateway.kubernetes.patch(SETTINGS, json={"data": {"a": value}}, headers=MERGE)
    await gateway.kubernetes.get(SETTINGS)
    assert [(read.status, read.echo) for read in gateway.reads] == [
        (200, False),
        (200, True),
        (429, True),
        (200, True),
    ]
    assert server.stored["data"] == {"a": "1"}


async def test_without_write_access_no_tool_for_changes_is_offered_or_obeyed(tmp_path):
    gateway = Gateway(tmp_path, None)
    names = [name for name, kind in tools.TOOLS.items() if kind.writes]
    assert len(names) == 8 and not set(names) & set(tools.offered(gateway.session))
    for name in names:
        assert "read-only" in await gateway.tool(name, name="web")
    assert {read.outcome for read in gateway.reads} == {"refused"} and not gateway.asked
    assert "$ref" not in json.dumps([tools.listing(name).input_schema for name in names])


@pytest.mark.parametrize(
    ("manifest", "why"),
    [
        ("", "Give 1 to"),
        ("- a\n- b", "Give 1 to"),
        ("kind: Pod\nmetadata: {name: a/exec}", "Give 1 to"),
        ("a: &a [1]\nb: *a", "aliases"),
        ("kind: Secret\nstringData: {a: hunter2", "see line"),
        ("[" * 3000, "YAML"),
        ("kind: RoleBinding\nmetadata: {name: a}", "cannot change this kind"),
        ("kind: Pod\nmetadata: {name: a, namespace: other}", "not found"),
    ],
    ids=range(8),
)
async def test_a_bad_manifest_is_explained_and_goes_nowhere(tmp_path, manifest, why):
    gateway = Gateway(tmp_path, None, writes=ACCESS)
    assert why in await gateway.tool("apply_manifest", manifest=manifest)
    assert not gateway.asked and "hunter2" not in str(logged(gateway.session))
