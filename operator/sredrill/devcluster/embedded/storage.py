"""The volume for results: a folder of the machine's, which outlives the cluster."""

import json
import os

from sredrill.devcluster.state import Cluster

_CLASS = "standard"
_VOLUME = "results"
_OPERATOR_UID = 10001


def provide(cluster: Cluster) -> None:
    folder = cluster.volumes / _VOLUME
    folder.mkdir(parents=True, exist_ok=True)
    os.chown(folder, _OPERATOR_UID, _OPERATOR_UID)  # fsGroup does not apply to host folders
    # After `helm uninstall`, the volume still remembers the old claim and refuses a new one.
    phase = cluster.kubectl("get", "pv", _VOLUME, "--ignore-not-found", "-o", "jsonpath={.status.phase}")
    if phase == "Released":
        cluster.kubectl("delete", "pv", _VOLUME)
    elif phase:
        return
    storage_class = {
        "apiVersion": "storage.k8s.io/v1",
        "kind": "StorageClass",
        "metadata": {"name": _CLASS, "annotations": {"storageclass.kubernetes.io/is-default-class": "true"}},
        "provisioner": "kubernetes.io/no-provisioner",
    }
    volume = {
        "apiVersion": "v1",
        "kind": "PersistentVolume",
        "metadata": {"name": _VOLUME},
        "spec": {
            "storageClassName": _CLASS,
            "capacity": {"storage": "1Ti"},
            "accessModes": ["ReadWriteOnce"],
            "persistentVolumeReclaimPolicy": "Retain",
            "claimRef": {"namespace": "sredrill", "name": "sredrill-results"},
            "hostPath": {"path": str(folder), "type": "Directory"},
        },
    }
    both = {"apiVersion": "v1", "kind": "List", "items": [storage_class, volume]}
    cluster.kubectl("apply", "--server-side", "-f", "-", stdin=json.dumps(both))
