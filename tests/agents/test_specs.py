"""What an Agent may say, and what every agent is told."""

import re

import pytest
from pydantic import ValidationError
from tests.agents.samples import KEY, PAGE, TOKEN

from sredrill.agents.prompt import Page, write_prompt
from sredrill.api.agent import AgentSpec
from sredrill.infra.assets import asset
from sredrill.scenarios.files import load

MODEL = {"provider": "openai", "name": "m", "apiKey": {"name": "model", "key": "key"}}


@pytest.mark.parametrize(
    ("spec", "message"),
    [
        ({}, "exactly one of"),
        ({"page": {}}, "needs a gatewayToken"),
        ({"command": {}}, "preset or argv"),
        ({"command": {"preset": "codex"}}, "needs a model"),
        ({"command": {"preset": "claude-code"}, "model": MODEL}, "provider anthropic"),
        ({"command": {"preset": "codex"}, "model": {"provider": "openai", "name": "m"}}, "needs apiKey"),
        ({"command": {"argv": ["${promt}"]}}, r"\$\{promt\} is not one of .*prompt"),
        ({"command": {"argv": ["${credentials.key}"]}, **KEY}, "env or files"),
        ({"command": {"argv": ["a"], "files": {"../x": ""}}}, "inside the home folder"),
        ({"command": {"argv": ["a"], "env": {"A=B": ""}}}, "environment variable"),
        ({"command": {"argv": ["a"], "egress": [{"cidr": "nowhere"}]}}, "network"),
        ({"command": {"argv": ["a"], "egress": [{"port": 80}]}}, "exactly one of host"),
        ({"http": {"url": "file:///etc/passwd"}}, "pattern"),
        ({"http": {"url": "http://a/${task}"}}, "not one of"),
        ({"http": {"url": "http://a", "fields": {"answer": "a["}}}, "jmespath"),
    ],
)
def test_a_mistake_is_refused_with_its_fix(spec, message):
    with pytest.raises(ValidationError, match=message):
        AgentSpec.model_validate(spec)


def test_every_secret_is_listed_for_the_check_before_a_run():
    page = {"pagerDuty": {"routingKey": {"name": "pager", "key": "routing"}}}
    spec = AgentSpec.model_validate({"page": page, "model": MODEL, **KEY, **TOKEN})
    assert {f"{key.name}/{key.key}" for key in spec.secrets()} == {
        *("vendor/key", "vendor/token", "model/key", "pager/routing")
    }


def test_the_built_in_agents_and_the_examples_load():
    agents = [*load(asset("charts/sredrill/builtin/agents")), *load(asset("examples/agents"))]
    assert {"runbook", "alert-only", "reference", "holmesgpt", "kagent"} <= {agent.name for agent in agents}


def test_the_prompt_asks_the_same_of_every_page_and_gives_nothing_away():
    alerted, reported = write_prompt(PAGE, {}), write_prompt(Page("shop", [], "It felt slow."), {})
    assert alerted.partition("Investigate")[2] == reported.partition("Investigate")[2] != ""
    assert "HighErrorRate (service=cart, severity=page)" in alerted and "It felt slow." in reported
    assert not re.search(r"(?i)drill|test|harness|scenario|inject|chaos|judge|score", alerted)


def test_instruction_files_reach_every_agent_through_the_prompt():
    assert write_prompt(PAGE, {"AGENTS.md": "Be brief."}).endswith("AGENTS.md says:\nBe brief.\n")
