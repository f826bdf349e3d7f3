import json
import shutil
import subprocess
import sys
import threading
import uuid
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import httpx
import pytest

from sredrill.devcluster.embedded import node

pytestmark = pytest.mark.cluster

DISCOVER_PODS = (
    "cd /tmp; touch log; "
    "echo 'scrape_configs: [{job_name: pods, kubernetes_sd_configs: [{role: pod}]}]' > prometheus.yml; "
    "(prometheus; echo ended) > log 2>&1 & "
    "until grep -e forbidden -e '^ended' /tmp/log; do sleep 0.2; done"
)
FILES_THAT_NAME_US = (
    "import pathlib; "
    "print([p for p in pathlib.Path('/usr').rglob('*') if p.is_file() and b'sredrill' in p.read_bytes()])"
)


@pytest.fixture(scope="module")
def in_pod(cluster):
    """Runs a script in one of the chart's images, and returns what it printed."""
    namespace = f"--namespace=test-{uuid.uuid4().hex[:8]}"
    images = json.loads(cluster.helm("get", "values", "sredrill", "--namespace=sredrill", "-ojson"))["images"]
    cluster.kubectl("create", "namespace", namespace.partition("=")[2])
    cluster.kubectl("wait", namespace, "--for=create", "serviceaccount/default")

    def run(image, script):
        pod = f"{image}-{uuid.uuid4().hex[:8]}"
        command = ["--command", "--", "sh", "-c", f"{script}; true"]
        cluster.kubectl("run", pod, namespace, f"--image={images[image]}", "--restart=Never", *command)
        cluster.kubectl(
            "wait", namespace, f"pod/{pod}", "--for=jsonpath={.status.phase}=Succeeded", "--timeout=2m"
        )
        return cluster.kubectl("logs", namespace, pod)

    yield run
    cluster.kubectl("delete", "namespace", namespace.partition("=")[2], "--wait=false")


def sredrill(*arguments):
    return subprocess.run(
        [shutil.which("sredrill", path=f"{sys.prefix}/bin"), *arguments], capture_output=True, text=True
    )


def test_the_export_line_makes_plain_kubectl_and_helm_work(cluster, tmp_path):
    status = sredrill("cluster", "status")
    assert status.returncode == 0, status.stdout
    script = f"{status.stdout.splitlines()[-1]}; kubectl get nodes -oname; helm list -n sredrill --short"
    done = subprocess.run(["sh", "-ec", script], env={"HOME": tmp_path}, capture_output=True, text=True)
    assert done.stdout.split() == ["node/node-1", "sredrill"], done.stderr


def test_pods_reach_a_port_of_this_machine_only_once_it_is_named(cluster, in_pod):
    class Hello(BaseHTTPRequestHandler):
        def do_GET(self):
            self.wfile.write(b"HTTP/1.0 200 OK\r\n\r\nfrom outside")

    with ThreadingHTTPServer(("127.0.0.1", 0), Hello) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        fetch = f"wget -qO- http://host.internal:{server.server_port}"
        assert "refused" in in_pod("valkey", fetch)
        node.open_host_port(cluster, server.server_port)
        assert in_pod("valkey", fetch) == "from outside"
        server.shutdown()


def test_the_gateway_is_relayed_and_still_wants_a_token(cluster):
    assert httpx.get(f"{cluster.url('gateway')}/page", trust_env=False).status_code == 401


def test_the_node_has_no_route_out(cluster):
    routes = subprocess.check_output(
        ["nsenter", "--net", f"--target={node.pid(cluster)}", "cat", "/proc/net/route"]
    )
    destinations = {line.split()[1] for line in routes.splitlines()[1:]}
    assert destinations and (b"00000000" in destinations) == cluster.internet


@pytest.mark.parametrize(
    ("image", "script", "expected"),
    [
        # The transport is a program of its own, with libraries that `git --version` never loads.
        ("operator", "git ls-remote http://127.0.0.1:1/", "Failed to connect"),
        ("operator", "helm version && kubectl version --client && sredrill --help", "Usage: sredrill"),
        ("bank", "python -c 'import asyncpg, sredrill'", "No module named 'sredrill'"),
        # Being refused shows that this build can discover pods at all.
        ("prometheus", DISCOVER_PODS, "pods is forbidden"),
        ("bank", f'python -c "{FILES_THAT_NAME_US}"', "[]"),
    ],
    ids=["git", "clients", "bank-packages", "pod-discovery", "bank-is-neutral"],
)
def test_images_hold_what_pods_need_and_no_more(in_pod, image, script, expected):
    assert expected in in_pod(image, script)
