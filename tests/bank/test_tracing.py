"""A service built on the bank's library, as a process that exports to a real Jaeger."""

import json
import socket
import subprocess
import sys

import pytest
from tests.doubles.jaeger import running_jaeger

from sredrill.infra.assets import asset

# It calls itself, runs three jobs once, and stops.
SERVICE = """
import os, sys
from common import log
from common.client import Client
from common.errors import Unavailable
from common.service import Service

service = Service("portico")
peer = Client(service, "peer")

@service.route("GET", "/outer")
async def outer(request):
    return await peer.get("/customers/17/summary")

@service.route("GET", "/customers/{customer}/summary")
async def inner(request):
    raise ValueError("no such column")

async def idle():
    log.info("nothing to do")

async def broken():
    raise KeyError("lost")

async def visit():
    try:
        await peer.get("/outer")
    except Unavailable:
        await service.pause(float(os.environ["LINGER"]))
    log.info("imported", sdk=any(name.startswith("opentelemetry") for name in sys.modules))
    os.kill(os.getpid(), 15)

with peer.dependency.call("unasked"):
    log.info("outside")

for job in (idle, broken, visit):
    service.every(600, job)
service.run()
"""


def run(endpoint="", linger=0):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    env = {"PORT": str(port), "BIND_ADDRESS": "127.0.0.1", "PEER_URL": f"http://127.0.0.1:{port}"}
    env |= {"DRAIN_SECONDS": "0", "HTTP_TIMEOUT_SECONDS": "60", "LINGER": str(linger)}
    env |= {"OTEL_EXPORTER_ZIPKIN_ENDPOINT": endpoint}
    command = [sys.executable, "-B", "-c", SERVICE]
    done = subprocess.run(command, cwd=asset("fixtures-app/bank"), env=env, capture_output=True, timeout=120)
    assert (done.returncode, done.stderr) == (0, b"")
    return [json.loads(line) for line in done.stdout.splitlines()]


def tags(span):
    return {tag["key"]: tag["value"] for tag in span["tags"]}


def test_one_trace_follows_a_job_through_every_call_and_its_log_lines_name_it():
    with running_jaeger() as jaeger:
        lines = run(jaeger.spans_url, linger=4)
        ids = {line["message"]: line.get("trace_id") for line in lines}
        assert ids["nothing to do"] is None and ids["outside"] is None
        assert ids["request"] == ids["unhandled exception"]
        found = jaeger.wait_for(ids["request"], 4)
        (failed,) = jaeger.wait_for(ids["background job failed"], 1)["spans"]
    assert [each["serviceName"] for each in found["processes"].values()] == ["portico"]
    *_, call, served, inner_call, inner = sorted(found["spans"], key=lambda span: span["startTime"])
    assert not any(key.startswith(("otel.library", "otel.scope")) for key in tags(call))
    assert [span["operationName"] for span in (call, served, inner_call, inner)] == [
        *("peer GET /outer", "GET /outer"),
        *("peer GET /customers/*/summary", "GET /customers/{customer}/summary"),
    ]
    parents = [span["references"][0]["spanID"] for span in (served, inner_call, inner)]
    assert parents == [span["spanID"] for span in (call, served, inner_call)]
    assert (tags(inner)["error"], str(tags(inner)["http.status_code"])) == (True, "500")
    assert (tags(inner_call)["outcome"], tags(inner_call)["operation"]) == (
        "error",
        "GET /customers/17/summary",
    )
    assert "answered 500" in tags(inner_call)["error.message"]
    assert (failed["operationName"], tags(failed)["error.message"]) == ("broken", "KeyError: 'lost'")


@pytest.fixture(scope="module")
def untraced():
    return run()


def test_without_an_endpoint_nothing_is_imported_or_logged(untraced):
    assert [line["sdk"] for line in untraced if "sdk" in line] == [False]
    assert not any("trace_id" in line for line in untraced)


@pytest.mark.parametrize("listens", [True, False], ids=["never answers", "refuses"])
def test_a_collector_that_fails_changes_nothing(untraced, listens):
    def told(lines):
        return sorted((line["message"], line.get("status", 0)) for line in lines)

    with socket.socket() as collector:
        collector.bind(("127.0.0.1", 0))
        if listens:
            collector.listen()
        lines = run(f"http://127.0.0.1:{collector.getsockname()[1]}/api/v2/spans", linger=3)
    assert told(lines) == told(untraced)
