"""Starts, furnishes and removes the embedded cluster."""

import json
import os
import shutil
import socket
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path

from sredrill.devcluster import node_agent, room
from sredrill.devcluster.embedded import cgroups, components, needs, node, runtime, startup, storage
from sredrill.devcluster.embedded.isolation import NODE
from sredrill.devcluster.images import builtin, source
from sredrill.devcluster.state import Cluster, Progress
from sredrill.errors import UserError
from sredrill.infra.cache import cache_dir, fingerprint
from sredrill.infra.programs import program

_PROGRAMS = (
    "kube-apiserver kube-controller-manager kube-scheduler kube-proxy kubelet kubeadm kubectl etcd coredns "
    "containerd containerd-shim-runc-v2 ctr crun bridge nft iptables ip tc stress-ng"
)
# What the example chart asks for. This cluster pulls nothing, so its own Python answers to the name.
_UPSTREAM_PYTHON = "docker.io/library/python:3.12-slim"
_AMPLE_MEMORY = 8 * room.GIB
_SUPERVISOR = "sredrill.devcluster.embedded.supervisor"


def is_running(cluster: Cluster) -> bool:
    return node.pid(cluster) is not None


def up(cluster: Cluster, progress: Progress) -> tuple[Cluster, dict[str, object]]:
    """Starts the node unless it runs, loads what it lacks, and returns the chart's values for it."""
    with ThreadPoolExecutor(2 * len(builtin.CHART_IMAGES)) as pool:
        assembling = {key: pool.submit(build) for key, build in builtin.CHART_IMAGES.items()}
        if not is_running(cluster):
            progress("Fetching Kubernetes and assembling images; only the first time is slow")
            cluster = _start(cluster, progress)
        node.wait(cluster, "the container runtime", lambda: node.load(cluster, builtin.pause()))
        # First, or each image that stands on it unpacks it again.
        node.tag(cluster, node.load(cluster, builtin.python()), _UPSTREAM_PYTHON)

        def load(key: str) -> str:
            return node.load(cluster, assembling[key].result())

        progress("Loading images")
        loading = {key: pool.submit(load, key) for key in assembling}
        _await_node(cluster)
        storage.provide(cluster)
        _refresh_node_agent(cluster, progress)
        images = {key: future.result() for key, future in loading.items()}
    node.await_steady(cluster)
    return cluster, {
        "images": {**images, "pullPolicy": "Never"},
        "capabilities": list(node_agent.CAPABILITIES),
    }


def down(cluster: Cluster) -> None:
    cgroups.destroy([Path(group) for group in cluster.cgroups])
    if cluster.disk.exists():
        shutil.rmtree(cluster.disk)


def programs(internet: bool) -> list[str]:
    return _PROGRAMS.split() + (["slirp4netns"] if internet else [])


def _start(cluster: Cluster, progress: Progress) -> Cluster:
    names = programs(cluster.internet)
    for folder in ("node-bin", "logs", "host-ports", "restart"):
        (cluster.folder / folder).mkdir()
    with ThreadPoolExecutor(len(names) + 1) as pool:
        pause = pool.submit(builtin.pause)
        for name, path in zip(names, pool.map(program, names), strict=True):
            (cluster.folder / "node-bin" / name).symlink_to(path)
    chosen = runtime.choose(program("containerd"), program("crun"))
    (cluster.folder / "node-bin" / components.OCI_RUNTIME).symlink_to(program(chosen))

    progress("Starting the node")
    needs.load_modules(cluster.internet)
    groups = cgroups.plan_here(f"sredrill-{fingerprint(cluster.home)}")
    with ExitStack() as stack:
        # Opened here, in the machine's network, and served from inside the node's.
        listeners = {
            name: stack.enter_context(socket.create_server(("127.0.0.1", 0), backlog=512))
            for name in ("api", "gateway", "gateway-tls")
        }
        descriptors = {name: listener.fileno() for name, listener in listeners.items()}
        descriptors["host-network"] = stack.enter_context(Path("/proc/self/ns/net").open("rb")).fileno()
        ports = {name: listener.getsockname()[1] for name, listener in listeners.items()}
        cluster = replace(cluster, ports=ports, cgroups=[str(group) for group in groups])
        cluster.save()  # before anything exists that `down` must find
        cgroups.create(groups)
        _launch(cluster, pause.result().reference, descriptors)
    return cluster


def _launch(cluster: Cluster, pause_image: str, descriptors: dict[str, int]) -> None:
    namespaces = ["--net", "--mount", "--pid", "--uts", "--ipc", "--fork", "--kill-child"]
    supervisor = [sys.executable, "-P", "-m", _SUPERVISOR]
    env = {
        "PATH": f"{cluster.folder / 'node-bin'}:{needs.SYSTEM_PATH}",
        "HOME": str(cluster.folder),
        "KUBECONFIG": str(components.ADMIN),
        "PYTHONUNBUFFERED": "1",
        # Kubernetes' programs share the cores, and each one's idle threads would spin on all of them.
        "GOMAXPROCS": str(max(1, len(os.sched_getaffinity(0)) // 2)),
        # By default they spend a seventh of their time on garbage. The limit is soft, and is each one's own.
        "GOGC": "300" if room.of_this_machine().memory >= _AMPLE_MEMORY else "100",
        "GOMEMLIMIT": "1GiB",
        "SREDRILL_HOME": str(cluster.home),
        "SREDRILL_CACHE": str(cache_dir()),
    }
    with (cluster.folder / "logs/supervisor.log").open("w") as log:
        launcher = subprocess.Popen(
            ["unshare", *namespaces, *supervisor, pause_image, json.dumps(descriptors)],
            env=env,
            cwd="/",
            stdin=subprocess.DEVNULL,
            stdout=log,
            stderr=log,
            pass_fds=list(descriptors.values()),
            start_new_session=True,
            umask=0o022,
        )
    watch = startup.Watch(cluster.folder / "logs", "the node to start", 120, time.monotonic())
    try:
        while not is_running(cluster):
            if launcher.poll() is not None:
                raise node.stopped(cluster)
            watch.look(time.monotonic())
            time.sleep(0.05)
    except UserError:
        launcher.kill()
        raise


def _await_node(cluster: Cluster) -> None:
    node.wait(cluster, "the API server", cluster.kubeconfig.exists)
    # Without this binding the API server may not ask the kubelet for logs.
    rbac = "rbac.authorization.k8s.io"
    binding = {
        "apiVersion": f"{rbac}/v1",
        "kind": "ClusterRoleBinding",
        "metadata": {"name": "kubelet-api"},
        "roleRef": {"apiGroup": rbac, "kind": "ClusterRole", "name": "system:kubelet-api-admin"},
        "subjects": [{"apiGroup": rbac, "kind": "User", "name": "kube-apiserver-kubelet-client"}],
    }
    apply = ["apply", "--server-side", "--validate=false", "-f", "-"]
    node.wait(cluster, "the API server", lambda: cluster.kubectl(*apply, stdin=json.dumps(binding)))
    ready = ["wait", f"node/{NODE}", "--for=condition=Ready", "--timeout=10s"]
    node.wait(cluster, "the node to be ready", lambda: cluster.kubectl(*ready))


def _refresh_node_agent(cluster: Cluster, progress: Progress) -> None:
    """It runs from our own source, so a repeated `up` rolls it out as it does the operator."""
    if _SUPERVISOR not in Path(f"/proc/{node.pid(cluster)}/cmdline").read_text().split("\0"):
        # That supervisor would start it again from a module that is gone, and no fault could come off.
        progress("Another version started this node. `sredrill cluster down` and `up` will renew it")
        return
    stamp = cluster.folder / "node-agent.digest"
    digest = fingerprint(source.read_tree(Path(node_agent.__file__).parent))
    if stamp.exists() and stamp.read_text() != digest:
        (cluster.folder / "restart/node-agent").touch()
    stamp.write_text(digest)
