"""A cluster in Docker, with the real Chaos Mesh."""

import os

from sredrill.devcluster.chart import forget_interrupted
from sredrill.devcluster.images.oci import REGISTRY
from sredrill.devcluster.publish import IMAGES, build
from sredrill.devcluster.state import Cluster, Progress
from sredrill.infra.assets import asset
from sredrill.infra.cache import fingerprint
from sredrill.infra.commands import CommandError, run
from sredrill.infra.programs import program

_CHAOS_MESH = ["chaos-mesh", "--repo=https://charts.chaos-mesh.org", "--version=2.8.3"]
_CHAOS_MESH_VALUES = {
    "chaosDaemon.runtime": "containerd",
    "chaosDaemon.socketPath": "/run/containerd/containerd.sock",
    "controllerManager.enableFilterNamespace": "true",  # only namespaces that opt in, as sandboxes do
    "controllerManager.replicaCount": "1",
    "dashboard.create": "false",
}


def is_running(cluster: Cluster) -> bool:
    node = f"{_name(cluster)}-control-plane"
    try:
        state = run("docker", "container", "inspect", "--format={{.State.Running}}", node, timeout=30)
    except CommandError as error:
        if "no such container" in str(error).lower():
            return False
        raise  # a Docker that does not answer must not make `up` replace the cluster
    return state.strip() == "true"


def up(cluster: Cluster, progress: Progress) -> tuple[Cluster, dict[str, object]]:
    name = f"--name={_name(cluster)}"
    if not is_running(cluster):
        progress("Creating the kind cluster")
        _kind(cluster, "create", "cluster", name, f"--config={asset('kind-config.yaml')}", "--wait=5m")
    _kind(cluster, "export", "kubeconfig", name)
    progress("Building images")
    images = {key: _build(name, context()) for key, (name, context) in IMAGES.items()}
    progress("Loading images")
    _kind(cluster, "load", "docker-image", name, *images.values())
    _install_chaos_mesh(cluster, progress)
    return cluster, {"images": images}


def down(cluster: Cluster) -> None:
    _kind(cluster, "delete", "cluster", f"--name={_name(cluster)}")


def _name(cluster: Cluster) -> str:
    """Neutral, since agents see it in node names; and unlike that of any cluster the user made."""
    return f"ops-{fingerprint(cluster.home)[:6]}"


def _kind(cluster: Cluster, *arguments: str) -> None:
    env = {**os.environ, "KUBECONFIG": str(cluster.kubeconfig), "KIND_EXPERIMENTAL_PROVIDER": "docker"}
    run(program("kind"), *arguments, env=env)


def _build(name: str, context: dict[str, bytes]) -> str:
    reference = f"{REGISTRY}/{name}:{fingerprint(context)}"
    build("docker", reference, context)
    return reference


def _install_chaos_mesh(cluster: Cluster, progress: Progress) -> None:
    namespace = "--namespace=chaos-mesh"
    # Only once: every upgrade of that chart restarts its daemons, under whatever faults are on.
    if cluster.helm("list", namespace, "--deployed", "--short").split() == ["chaos-mesh"]:
        return
    progress("Installing Chaos Mesh")
    forget_interrupted(cluster, namespace)
    options = [namespace, "--create-namespace", "--wait", "--timeout=10m"]
    options += [f"--set={key}={value}" for key, value in _CHAOS_MESH_VALUES.items()]
    cluster.helm("upgrade", "--install", "chaos-mesh", *_CHAOS_MESH, *options)
