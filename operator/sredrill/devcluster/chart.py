"""Installs the operator from its chart, as on any other cluster."""

import json
import tempfile
from pathlib import Path

from sredrill.devcluster.images.source import read_tree, write_tree
from sredrill.devcluster.state import Cluster
from sredrill.errors import UserError
from sredrill.infra.assets import asset
from sredrill.infra.commands import CommandError

_RELEASE = "sredrill"
_NAMESPACE = "--namespace=sredrill"
# Helm's --create-namespace sets no labels, and a chart cannot own the namespace of its own release.
_HOME = {
    "apiVersion": "v1",
    "kind": "Namespace",
    "metadata": {"name": "sredrill", "labels": {"pod-security.kubernetes.io/enforce": "restricted"}},
}


def install(cluster: Cluster, values: dict[str, object]) -> None:
    values_file = cluster.folder / "values.json"
    values_file.write_text(json.dumps(values, indent=2))
    with tempfile.TemporaryDirectory() as scratch:
        chart = Path(scratch, _RELEASE)
        write_tree(read_tree(asset("charts/sredrill")), chart)  # a copy has no links for Helm to warn of
        # Helm never upgrades CRDs.
        cluster.kubectl("apply", "--server-side", "--force-conflicts", "-f", chart / "crds")
        cluster.kubectl("wait", "--for=condition=Established", "-f", chart / "crds")
        cluster.kubectl("apply", "--server-side", "-f", "-", stdin=json.dumps(_HOME))
        forget_interrupted(cluster, _NAMESPACE)
        options = ["--skip-crds", "--force-conflicts", "--wait", "--timeout=3m"]
        # What the user has set with their own `helm upgrade` stays.
        options += ["--take-ownership", "--reset-then-reuse-values", f"--values={values_file}"]
        try:
            cluster.helm("upgrade", "--install", _RELEASE, chart, _NAMESPACE, *options)
        except CommandError as error:
            hint = f"To look: {cluster.export_line()}; kubectl get pods --all-namespaces"
            raise UserError(f"The operator did not start. {error}\n{hint}") from None


def deployments(cluster: Cluster) -> dict[str, bool]:
    """Whether each of the chart's Deployments is ready, by namespace/name."""
    listed = cluster.kubectl("get", "deployments", "--all-namespaces", "-o", "json", "--request-timeout=20s")
    ready = {}
    for item in json.loads(listed)["items"]:
        about = item["metadata"]
        if about.get("annotations", {}).get("meta.helm.sh/release-name") == _RELEASE:
            counts = [item["status"].get(key, 0) for key in ("replicas", "updatedReplicas", "readyReplicas")]
            ready[f"{about['namespace']}/{about['name']}"] = all(counts) and len(set(counts)) == 1
    return ready


def forget_interrupted(cluster: Cluster, namespace: str) -> None:
    """A killed Helm leaves its revision pending, and every later upgrade would be refused."""
    pending = "owner=helm,status in (pending-install,pending-upgrade,pending-rollback)"
    cluster.kubectl("delete", "secrets", namespace, f"--selector={pending}")
