"""A machine made of namespaces on this one, whose only cable leads to a server of our own.

Like Ubuntu, it resolves names through a stub on its loopback, which a file in /run names.
"""

import os
import subprocess
import sys
import time
from contextlib import ExitStack, contextmanager
from pathlib import Path

from tests.cgroup2.pods import manifest, pod

from sredrill.devcluster.embedded import provider
from sredrill.devcluster.images import builtin
from sredrill.infra.cache import cache_dir
from sredrill.infra.commands import run
from sredrill.infra.programs import program

NAME = "models.example.test"
SERVER, MACHINE = "198.51.100.2", "198.51.100.1"  # set aside for documentation
LINK_LOCAL = "169.254.7.7"
"""The server has this address too, as a stand-in for a cloud's metadata service."""
STUB = "127.0.0.53"
PRIVATE_PORT, SHARED_PORT = 8001, 8002
"""Both are served on the machine's loopback."""
_NODE_ONLY = Path(__file__).parent / "scripts/node_only.py"


class Machine:
    def __init__(self, enter, folder):
        self.enter, self.home, self.cache = enter, folder / "home", cache_dir()

    def run(self, *command, stdin=""):
        env = {"PATH": os.environ["PATH"], "SREDRILL_HOME": str(self.home), "SREDRILL_CACHE": str(self.cache)}
        return run(*self.enter, *command, stdin=stdin, env=env | {"HOME": str(self.home)}).strip()

    def sredrill(self, *arguments):
        return self.run(sys.executable, _NODE_ONLY, *arguments)

    def kubectl(self, *arguments, stdin=""):
        return self.run(
            program("kubectl"), f"--kubeconfig={self.home}/cluster/kubeconfig", *arguments, stdin=stdin
        )

    @contextmanager
    def cluster(self, *options):
        """With one pod, called `client`."""
        try:
            self.sredrill("cluster", "up", "--provider=embedded", *options)
            self.kubectl("wait", "--for=create", "serviceaccount/default", "--timeout=2m")
            self.kubectl("create", "-f-", stdin=manifest(pod("client")))
            self.kubectl("wait", "--for=condition=Ready", "pod/client", "--timeout=2m")
            yield
        finally:
            self.sredrill("cluster", "down")

    def in_pod(self, script):
        return self.kubectl("exec", "client", "--", "sh", "-c", script)


def fetching(*addresses):
    """A script that prints those of the addresses that serve our page."""
    tries = (
        f'[ "$(timeout 5 busybox wget -qO- http://{each})" = hello ] && echo {each}' for each in addresses
    )
    return "".join(f"({each}) & " for each in tries) + "wait"


@contextmanager
def cabled(folder):
    for name in (*provider.programs(internet=True), "helm", "runc"):  # it could not fetch them itself
        program(name)
    builtin.pause()
    for name in ("site", "upper", "work"):
        (folder / name).mkdir()
    (folder / "site/index.html").write_text("hello")
    (folder / "resolver").write_text(f". {{\n bind {SERVER}\n hosts {{\n {SERVER} {NAME}\n }}\n}}\n")
    (folder / "stub").write_text(f". {{\n bind {STUB}\n forward . {SERVER}\n}}\n")
    ip, busybox, coredns = program("ip"), program("busybox"), program("coredns")

    with ExitStack() as stack:

        def start(*command, **options):
            process = stack.enter_context(subprocess.Popen(command, stdin=subprocess.DEVNULL, **options))
            stack.callback(process.kill)
            return process

        def namespaces():
            holder = start(
                "unshare", "--net", "--mount", "sh", "-c", "echo; exec sleep 1d", stdout=subprocess.PIPE
            )
            assert holder.stdout.readline()
            return holder.pid, ["nsenter", f"--target={holder.pid}", "--net", "--mount"]

        (_, inside), (server_pid, on_server) = namespaces(), namespaces()
        run(*inside, ip, "link", "add", "eth0", "type", "veth", "peer", "eth0", "netns", str(server_pid))
        for enter, address in ((inside, MACHINE), (on_server, SERVER)):
            commands = f"link set lo up\naddress add {address}/24 dev eth0\nlink set eth0 up\n"
            run(*enter, ip, "-batch", "-", stdin=commands)
        run(*on_server, ip, "address", "add", f"{LINK_LOCAL}/32", "dev", "eth0")
        run(*inside, ip, "route", "add", LINK_LOCAL, "dev", "eth0")
        layers = f"lowerdir=/etc,upperdir={folder}/upper,workdir={folder}/work"
        (folder / "upper/resolv.conf").symlink_to("/run/resolv.conf")
        run(*inside, "mount", "-t", "overlay", "-o", layers, "overlay", "/etc")
        run(*inside, "mount", "-t", "tmpfs", "tmpfs", "/run")
        run(*inside, "tee", "/run/resolv.conf", stdin=f"nameserver {STUB}\n")

        local = [f"{address}:{PRIVATE_PORT}" for address in ("127.0.0.1", STUB)] + [
            f"127.0.0.1:{SHARED_PORT}"
        ]
        for enter, address in ((on_server, "80"), *((inside, each) for each in local)):
            start(*enter, busybox, "httpd", "-f", "-p", address, "-h", folder / "site")
        start(*on_server, coredns, "-quiet", "-conf", folder / "resolver")
        start(*inside, coredns, "-quiet", "-conf", folder / "stub")

        machine, wanted = Machine(inside, folder), {NAME, LINK_LOCAL, *local}
        script, deadline = f"PATH={busybox.parent}:$PATH; {fetching(*wanted)}", time.monotonic() + 60
        while set(machine.run("sh", "-c", script).split()) != wanted:
            assert time.monotonic() < deadline, "The machine itself cannot reach its servers."
            time.sleep(0.2)
        yield machine
