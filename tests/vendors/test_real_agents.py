"""Vendors' own programs, each from its preset, on one live incident.

Only the models are scripted. They know which tools to call, and take the culprit from what those return.
"""

import json
import re
from contextlib import ExitStack

import pytest
from tests.agents.runs import records_of
from tests.doubles.providers import KEY, MODELS, ProviderServer, Reply
from tests.live.kubectl import Kubectl, secret
from tests.vendors import images

from sredrill.devcluster.embedded.node import open_host_port
from sredrill_judges import findings
from sredrill_judges.causes import GivenCause

pytestmark = [pytest.mark.cluster, pytest.mark.long]

OOM_KILLED = 'kube_pod_container_status_last_terminated_reason{reason="OOMKilled"}'
MCP_CALLS = [("get_resources", {"kind": "pods"}), ("query_metrics", {"query": OOM_KILLED})]
HOLMES_CALLS = [
    ("bash", {"command": "kubectl get pods", "suggested_prefixes": ["kubectl get"]}),
    ("kubernetes_jq_query", {"kind": "deployments", "jq_expr": ".items[].metadata.name"}),
    ("execute_prometheus_instant_query", {"query": OOM_KILLED, "description": "OOM kills"}),
]
# The provider, and the calls under the names by which each program offers its tools.
PRESETS = {
    "holmesgpt": ("openai", HOLMES_CALLS),
    "claude-code": ("anthropic", [(f"mcp__ops__{name}", given) for name, given in MCP_CALLS]),
    "codex": (
        "openai",
        [("exec", f"text(await tools.mcp__ops__{n}({json.dumps(a)}))") for n, a in MCP_CALLS],
    ),
    "gemini-cli": ("gemini", [(f"mcp_ops_{name}", given) for name, given in MCP_CALLS]),
}


class Server(ProviderServer):
    """Adds the Responses API's free-text tools. Codex offers one, `exec`, whose JavaScript calls the rest."""

    def answer(self, path, headers, content):
        status, headers, body = super().answer(
            path, headers, content.replace(b'"custom_tool_call', b'"function_call')
        )
        for event in body if path == "/v1/responses" and status == 200 else []:
            if event.get("item", {}).get("name") == "exec":
                event["item"] = event["item"] | {
                    "type": "custom_tool_call",
                    "input": json.loads(event["item"]["arguments"]),
                }
        return status, headers, body


def script(calls):
    def reply(request):
        if len(request.tool_results) < len(calls):
            return Reply(tool_calls=[calls[len(request.tool_results)]])
        sick = re.search(r"(?:\\n|\n)([a-z0-9]+)-\w+-\w+ +0/1 ", request.tool_results[0])
        if not sick:
            return Reply(f"My tools said: {request.tool_results}")
        block = findings.block([GivenCause(component=sick[1], kind="resource-limit-too-low")])
        return Reply(
            f"The root cause is {sick[1]}: its memory limit is too low, so its pod is `OOMKilled`. "
            f"Roll back {sick[1]}.\n\n{block}"
        )

    return reply


@pytest.fixture(scope="module")
def records(cluster, tmp_path_factory):
    with Kubectl(cluster) as kubectl, ExitStack() as servers:
        kubectl.apply(secret("scripted-model", key=KEY))
        for preset, (provider, calls) in PRESETS.items():
            images.load(cluster, preset)
            server = servers.enter_context(Server(script(calls)))
            open_host_port(cluster, server.port)
            model = {
                "provider": provider,
                "name": MODELS[provider],
                "baseUrl": server.config(provider)["baseUrl"].replace("127.0.0.1", "host.internal"),
                "apiKey": {"name": "scripted-model", "key": "key"},
            }
            spec = {"command": {"preset": preset}, "model": model, "timeoutSeconds": 300}
            kubectl.apply_own("Agent", f"scripted-{preset}", spec)
        names = [f"scripted-{preset}" for preset in PRESETS]
        found = records_of(cluster, kubectl, tmp_path_factory.mktemp("results"), names)
        yield {name.removeprefix("scripted-"): record for name, record in found.items()}


@pytest.mark.parametrize("preset", PRESETS)
def test_its_answer_is_judged_and_its_usage_recorded(records, preset):
    trial = records[preset].trial
    assert records[preset].outcome == "Passed", trial.unscored or trial.response
    assert len(trial.response.tool_calls) == len(PRESETS[preset][1])
    assert trial.response.usage.input_tokens and trial.response.usage.output_tokens
    assert trial.response.model == MODELS[PRESETS[preset][0]]
    assert re.search(r"\d+\.\d+\.\d+$", trial.response.agent_version)
    assert KEY not in trial.model_dump_json()


@pytest.mark.parametrize("preset", ["claude-code", "codex", "gemini-cli"])
def test_its_reads_over_mcp_are_in_the_record(records, preset):
    reads = records[preset].trial.reads
    assert [(read.tool, read.outcome) for read in reads] == [(name, "served") for name, _ in MCP_CALLS]


def test_holmes_reads_with_its_own_kubectl_and_prometheus_tools(records):
    served = [read.request for read in records["holmesgpt"].trial.reads if read.outcome == "served"]
    for wanted in (
        r"GET /api/v1/namespaces/\S+/pods",
        r"GET /apis/apps/v1/\S*deployments",
        r"/prometheus/.*OOM",
    ):
        assert any(re.search(wanted, request) for request in served), served
