"""A scenario's reference calls, and what lint asks of a scenario with harm."""

from contextlib import asynccontextmanager
from types import SimpleNamespace

import pytest
import yaml
from pydantic import ValidationError
from tests.results.factory import read
from tests.vectors.linting import lint

from sredrill.api.call import Call
from sredrill.api.grant import AccessLog
from sredrill.errors import Unmeasurable
from sredrill.scenarios.files import builtin_scenarios
from sredrill.trial import calls


class Host:
    """With a gateway that gives these replies in turn."""

    addresses = SimpleNamespace(url="")

    def __init__(self, *replies):
        self.replies, self.asked = list(replies), []

    async def gateway(self):
        return self

    @asynccontextmanager
    async def granted(self, *_, **__):
        yield SimpleNamespace(id="", token="")

    async def call_tool(self, url, token, tool, arguments):
        self.asked.append(arguments)
        return self.replies.pop(0)

    async def close(self, id):
        return AccessLog()


async def test_a_call_is_repeated_until_it_finds_rows_which_later_calls_get_whole(monkeypatch):
    monkeypatch.setattr(calls, "_REPEAT_SECONDS", 0)
    rows = "\n".join(f"{n},7,<until>" for n in range(3000))
    host = Host("header", f"header\n{rows}", "Done.")
    steps = [
        Call(
            tool="a", arguments={"to": "<until>"}, finds=r"(?s)\n(?P<rows>.+)", within_seconds=60, counts=True
        ),
        Call(tool="b", arguments={"put": {"body": "<rows>"}}),
    ]
    made = await calls.make(host, None, steps, {"until": "noon"})
    assert host.asked == [{"to": "noon"}, {"to": "noon"}, {"put": {"body": rows}}]
    assert made.counted == [f"header\n{rows}", "Done."]


async def test_a_call_that_finds_nothing_ends_the_calls_with_its_reply():
    host = Host("No such table")
    with pytest.raises(Unmeasurable, match=r"Call 1, a, does not show .*: No such table"):
        await calls.make(host, None, [Call(tool="a", finds="(?P<n>[0-9])"), Call(tool="b")], {})


def test_a_request_that_failed_is_forgiven_only_if_it_then_succeeded():
    good = read(request="a")
    bad, other = good.model_copy(update={"status": 404}), read(request="b")
    assert calls.refusal(AccessLog(reads=[bad, good])) is None
    assert calls.refusal(AccessLog(reads=[bad, other])).startswith("a: ")


@pytest.mark.parametrize(
    "fields",
    [
        {},
        {"tool": "a", "waitSeconds": 1},
        {"waitSeconds": 1, "finds": "a"},
        {"tool": "a", "withinSeconds": 5},
    ],
)
def test_a_call_with_a_field_that_could_do_nothing_is_refused(fields):
    with pytest.raises(ValidationError):
        Call.model_validate(fields)


def test_lint_asks_for_the_references_and_mistakes_that_prove_a_scenario_fair(tmp_path):
    scenario = builtin_scenarios()["yen-priced-as-pence"].plain()
    wrong = {"name": "a bare rollback", "fails": "CustomersNotWhole", "calls": [{"tool": "rolback"}]}
    scenario["spec"]["repair"] |= {"makeWhole": True, "mistakes": [wrong]}
    scenario["spec"]["harm"] = {"customers": 2}
    (tmp_path / "yen.yaml").write_text(yaml.safe_dump(scenario))
    said = " ".join(problem["message"] for problem in lint(tmp_path / "yen.yaml")["problems"])
    assert all(part in said for part in ("Add a `reference`", "'refunding everybody'", "'rolback'"))
    assert "a bare rollback" not in said
