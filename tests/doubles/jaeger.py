"""The real Jaeger on loopback, with the arguments and environment that the chart gives it."""

import socket
import subprocess
import time
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass

import httpx
import yaml

from sredrill.infra.assets import asset
from sredrill.infra.programs import program

_SERVERS = "query.http-server collector.zipkin admin.http collector.grpc-server collector.http-server"
_SERVERS += " http-server query.grpc-server"
_AGENTS = ("jaeger-binary", "jaeger-compact", "zipkin-compact")


@dataclass(frozen=True)
class Jaeger:
    url: str
    spans_url: str
    pid: int

    def wait_for(self, trace_id, spans):
        def stored():
            found = httpx.get(f"{self.url}/api/traces/{trace_id}", trust_env=False).json()["data"]
            return found and len(found[0]["spans"]) >= spans and found[0]

        return _eventually(stored)

    def send(self, spans):
        """In Zipkin's form. Returns once they can be read."""
        httpx.post(self.spans_url, json=spans, trust_env=False).raise_for_status()
        ids = [span["traceId"] for span in spans]
        for id in set(ids):
            self.wait_for(id, ids.count(id))


def _eventually(check):
    for _ in range(1200):
        try:
            if found := check():
                return found
        except httpx.TransportError:
            pass
        time.sleep(0.05)
    raise TimeoutError("Jaeger")


@contextmanager
def running_jaeger():
    template = [program("helm"), "template", asset("charts/telemetry"), "-s", "templates/jaeger.yaml"]
    rendered = subprocess.run(
        [*template, "--set=traces=true"], capture_output=True, check=True, env={}
    ).stdout
    deployment = next(each for each in yaml.safe_load_all(rendered) if each["kind"] == "Deployment")
    (container,) = deployment["spec"]["template"]["spec"]["containers"]
    with ExitStack() as held:
        sockets = {
            name: held.enter_context(socket.create_server(("127.0.0.1", 0))) for name in _SERVERS.split()
        }
        places = {name: f"127.0.0.1:{each.getsockname()[1]}" for name, each in sockets.items()}
    command = [
        program("jaeger-all-in-one"),
        *container["args"],
        *(f"--{name}.host-port={place}" for name, place in places.items()),
        *(f"--processor.{name}.server-host-port=127.0.0.1:0" for name in _AGENTS),
        f"--reporter.grpc.host-port={places['collector.grpc-server']}",
    ]
    with subprocess.Popen(command, env={each["name"]: each["value"] for each in container["env"]}) as process:
        try:
            url = f"http://{places['query.http-server']}"
            _eventually(lambda: httpx.get(f"{url}/api/services", trust_env=False).is_success)
            yield Jaeger(url, f"http://{places['collector.zipkin']}/api/v2/spans", process.pid)
        finally:
            process.kill()
