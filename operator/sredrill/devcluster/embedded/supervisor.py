"""The node's first process: sets the node up, keeps its programs running and relays its ports."""

import json
import os
import signal
import socket
import ssl
import sys
import time
import urllib.request
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from sredrill.devcluster.embedded import components, isolation, startup
from sredrill.devcluster.embedded.relay import relay
from sredrill.devcluster.state import Cluster, recorded
from sredrill.infra.commands import run

_GATEWAY = "/api/v1/namespaces/ops-tooling/services/gateway"
_RESTART_SECONDS = 3


@dataclass
class _Service:
    command: list[str]
    log: Path
    pid: int | None = None
    started: float = float("-inf")

    def keep_running(self) -> None:
        if self.pid is None and time.monotonic() - self.started > _RESTART_SECONDS:
            self.started = time.monotonic()
            log = (os.POSIX_SPAWN_OPEN, 1, str(self.log), os.O_WRONLY | os.O_CREAT | os.O_APPEND, 0o600)
            self.pid = os.posix_spawnp(
                self.command[0],
                self.command,
                os.environ,
                file_actions=[log, (os.POSIX_SPAWN_DUP2, 1, 2)],
                setsigdef=[
                    signal.SIGPIPE,
                    signal.SIGXFSZ,
                ],  # Python ignores these, and pods would inherit that
            )


class _Node:
    def __init__(self, cluster: Cluster, host_network: int) -> None:
        self._folder = cluster.folder
        self._host_network = host_network
        self._services: dict[str, _Service] = {}
        self._open_ports: set[str] = set()

    def start(self, commands: dict[str, list[str]]) -> None:
        for name, command in commands.items():
            self._services[name] = _Service(command, self._folder / f"logs/{name}.log")

    def tend(self, pause: float = 0.1) -> None:
        self._reap()
        for service in self._services.values():
            service.keep_running()
        # Commands outside ask by making a file, and see the answer in the same file.
        for request in self._folder.glob("restart/*"):
            if (asked := self._services.get(request.name)) and asked.pid:
                os.kill(asked.pid, signal.SIGTERM)
            request.unlink()
        for request in self._folder.glob("host-ports/*"):
            if request.name not in self._open_ports:
                self._open_ports.add(request.name)
                request.write_text(self._open_host_port(request.name))
        time.sleep(pause)

    def _reap(self) -> None:
        """As process 1 we also inherit every orphan."""
        with suppress(ChildProcessError):
            while pid := os.waitpid(-1, os.WNOHANG)[0]:
                for name, service in self._services.items():
                    if service.pid == pid:
                        print(name + startup.EXITED, flush=True)
                        service.pid = None

    def _open_host_port(self, port: str) -> str:
        def connect() -> socket.socket:
            isolation.enter_network(self._host_network)
            return socket.create_connection(("127.0.0.1", int(port)), timeout=10)

        try:
            relay(socket.create_server((isolation.HOST_IP, int(port))), connect)
        except (OSError, ValueError, OverflowError) as error:
            return str(error)
        return "open"


def _ask_api(path: str) -> bytes:
    context = ssl.create_default_context(cafile=components.PKI / "ca.crt")
    context.load_cert_chain(components.ADMIN_PEM)
    url = f"https://{isolation.NODE_IP}:{components.API_PORT}{path}"
    with urllib.request.urlopen(url, context=context, timeout=10) as response:
        return bytes(response.read())


def _api_is_ready() -> bool:
    try:
        return _ask_api("/readyz") == b"ok"
    except OSError:
        return False


def _gateway(port: int) -> socket.socket:
    return socket.create_connection((json.loads(_ask_api(_GATEWAY))["spec"]["clusterIP"], port), timeout=10)


def _open_way_out(node: _Node, host_network: int) -> None:
    """slirp4netns stands in the machine's network and plays router to ours, but not to its loopback."""
    isolation.refuse_metadata()
    ours = ["--configure", "--mtu=65520", "--disable-host-loopback", "--netns-type=path", "/proc/1/ns/net"]
    node.start({"slirp4netns": ["nsenter", f"--net=/proc/1/fd/{host_network}", "slirp4netns", *ours, "tap0"]})
    rules = 'type nat hook postrouting priority srcnat; oifname "tap0" masquerade;'
    run("nft", f"table ip way-out {{ chain out {{ {rules} }}; }}")


def main() -> None:
    pause_image, descriptors = sys.argv[1], json.loads(sys.argv[2])
    cluster = recorded()
    assert cluster and os.getpid() == 1, "only `sredrill cluster up` starts this"
    for descriptor in descriptors.values():
        os.set_inheritable(descriptor, False)
    outside_pid = Path("/proc/self").readlink().name  # /proc is still the machine's
    resolver = Path("/etc/resolv.conf").resolve()
    name_servers = resolver.read_text() if resolver.exists() else ""
    isolation.isolate(cluster)
    (cluster.folder / "pid").write_text(outside_pid)
    components.configure(cluster, pause_image)

    node = _Node(cluster, descriptors["host-network"])
    if cluster.internet:
        if resolver.is_relative_to("/run"):  # systemd keeps it there, and slirp4netns reads it
            resolver.parent.mkdir(parents=True, exist_ok=True)
            resolver.write_text(name_servers)
        _open_way_out(node, descriptors["host-network"])
    node.start(components.foundation())
    asked = time.process_time()
    while not _api_is_ready():
        # On a slow machine, asking without a pause would take the CPU that the API server needs.
        node.tend(pause=0.1 + min(3, 10 * (time.process_time() - asked)))
        asked = time.process_time()
    node.start(components.api_clients())
    node.start({"node-agent": [sys.executable, "-P", "-m", "sredrill.devcluster.node_agent"]})

    api = (isolation.NODE_IP, components.API_PORT)
    relay(socket.socket(fileno=descriptors["api"]), lambda: socket.create_connection(api, timeout=10))
    relay(socket.socket(fileno=descriptors["gateway"]), lambda: _gateway(8080))
    relay(socket.socket(fileno=descriptors["gateway-tls"]), lambda: _gateway(8443))
    draft = cluster.kubeconfig.with_suffix(".new")
    draft.touch(mode=0o600)
    draft.write_text(components.outside_kubeconfig(cluster.url("api")))
    draft.replace(cluster.kubeconfig)
    while True:
        node.tend()


if __name__ == "__main__":
    main()
