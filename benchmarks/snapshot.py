"""Compares the gateway's server for snapshots with a bare kube-apiserver: start, memory and tables.

Every object of every built-in made-up cluster is stored in the real server, which has to accept it and
print the same row. Exits with 1 if it does not. Needs no cluster and no root.
"""

import json
import re
import secrets
import socket
import ssl
import subprocess
import sys
import time
import tracemalloc
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from datetime import UTC, datetime
from pathlib import Path
from tempfile import TemporaryDirectory

import httpx

from sredrill.api.base import Values
from sredrill.api.snapshot import ClusterSnapshot, Kind
from sredrill.gateway.channels.kubernetes import snapshot
from sredrill.gateway.exchange import Call
from sredrill.infra.programs import program
from sredrill.scenarios import files, made_up

_TABLE = {"accept": "application/json;as=Table;v=v1;g=meta.k8s.io"}
_AGES = re.compile(r"\b(\d+[ydhms]){1,2}\b|\d{4}-\d\d-\d\dT\S+")
_FIRST = ("Namespace", "CustomResourceDefinition")


def _port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return int(listener.getsockname()[1])


@contextmanager
def _bare(folder: Path) -> Iterator[tuple[httpx.Client, list[int]]]:
    etcd, peer, port, token = (
        f"http://127.0.0.1:{_port()}",
        f"http://127.0.0.1:{_port()}",
        _port(),
        secrets.token_hex(),
    )
    (folder / "tokens").write_text(f"{token},admin,1,system:masters\n")
    key = ["openssl", "ecparam", "-genkey", "-noout", "-name", "prime256v1", "-out", "key"]
    subprocess.run(key, cwd=folder, check=True)
    flags = {
        "etcd": f"listen-client-urls={etcd} advertise-client-urls={etcd} listen-peer-urls={peer}",
        "kube-apiserver": f"etcd-servers={etcd} secure-port={port} bind-address=127.0.0.1 cert-dir=. "
        "advertise-address=127.0.0.1 endpoint-reconciler-type=none token-auth-file=tokens "
        "service-account-key-file=key service-account-signing-key-file=key service-account-issuer=bare "
        "service-cluster-ip-range=10.96.0.0/16 "
        "disable-admission-plugins=ServiceAccount,StorageObjectInUseProtection,ResourceQuota",
    }
    with ExitStack() as stack:
        pids = []
        for name, given in flags.items():
            command = [str(program(name)), *(f"--{flag}" for flag in given.split())]
            process = stack.enter_context(subprocess.Popen(command, cwd=folder, stderr=subprocess.DEVNULL))
            stack.callback(process.kill)
            pids.append(process.pid)
        for _ in range(2400):
            with suppress(httpx.TransportError, OSError):
                trust = ssl.create_default_context(cafile=folder / "apiserver.crt")
                headers = {"authorization": f"Bearer {token}"}
                api = httpx.Client(
                    base_url=f"https://127.0.0.1:{port}", verify=trust, headers=headers, timeout=60
                )
                if stack.enter_context(api).get("/readyz").is_success:
                    yield api, pids
                    return
            time.sleep(0.05)
        raise SystemExit("The bare API server did not start.")


def _used(pids: list[int]) -> str:
    stats = [Path(f"/proc/{pid}/stat").read_text().split() for pid in pids]
    seconds = sum(int(stat[13]) + int(stat[14]) for stat in stats) / 100
    return f"{seconds:.1f} s of CPU, {sum(int(stat[23]) for stat in stats) >> 8} MiB"


def _path(kind: Kind, found: Values) -> str:
    scope = f"/namespaces/{found['metadata']['namespace']}" if kind.namespaced else ""
    return f"{kind.root}{scope}/{kind.plural}"


def _row(columns: list[Values], cells: list[object]) -> list[tuple[str, int, str]]:
    """Without ages, since the real server makes every object new."""
    pairs = zip(columns, cells, strict=True)
    return [(column["name"], column["priority"], _AGES.sub("AGE", str(cell))) for column, cell in pairs]


def _compare(api: httpx.Client, kind: Kind, index: int) -> str | None:
    found = kind.objects[index]
    metadata = {
        key: value for key, value in found["metadata"].items() if key not in ("uid", "resourceVersion")
    }
    path, sent = f"{_path(kind, found)}/{metadata['name']}", found | {"metadata": metadata}
    if kind.kind == "Job":  # Or the server would add the new object's uid to its selector.
        sent["spec"] = found["spec"] | {"manualSelector": True}
    reply = api.post(_path(kind, found), json=sent)
    if reply.is_success and "status" in found and kind.kind not in _FIRST and not kind.is_custom:
        reply = api.put(f"{path}/status", json=reply.json() | {"status": found["status"]})
    if reply.is_error and not (reply.status_code == 409 and kind.kind in _FIRST):
        return f"{path} is refused: {reply.text}"
    real = api.get(path, headers=_TABLE).json()
    if kind.kind not in _FIRST:
        api.delete(path, params={"gracePeriodSeconds": 0, "propagationPolicy": "Background"})
    theirs, ours = (
        _row(real["columnDefinitions"], real["rows"][0]["cells"]),
        _row(kind.columns, kind.cells[index]),
    )
    return None if ours == theirs else f"{path} is printed as {theirs}, not {ours}"


def _ours(cluster: ClusterSnapshot) -> str:
    text, began = cluster.model_dump_json(), time.process_time()
    snapshot.read(ClusterSnapshot.model_validate_json(text), Call("/api/v1/pods", headers=_TABLE))
    seconds = time.process_time() - began
    tracemalloc.start()
    kept = ClusterSnapshot.model_validate_json(text)
    size = tracemalloc.get_traced_memory()[0] >> 20
    tracemalloc.stop()
    return f"{len(kept.objects('Pod'))} pods loaded and listed: {seconds:.2f} s of CPU, {size} MiB"


def main() -> int:
    written = [each.spec.cluster for each in files.builtin_scenarios().values() if each.spec.cluster]
    clusters = [made_up.build(each, datetime.now(UTC)) for each in written]
    figures = {"snapshot": _ours(max(clusters, key=lambda each: len(each.objects("Pod"))))}
    program("etcd"), program("kube-apiserver")
    with TemporaryDirectory() as folder, _bare(Path(folder)) as (api, pids):
        figures["bare"] = f"ready, and still empty: {_used(pids)}"
        results = [
            _compare(api, kind, index)
            for cluster in clusters
            for kind in sorted(cluster.kinds, key=lambda each: (each.kind not in _FIRST, each.is_custom))
            if kind.group not in ("metrics.k8s.io", "events.k8s.io")
            for index in range(len(kind.objects))
        ]
    differences = [each for each in results if each]
    print(*differences, sep="\n", file=sys.stderr)
    print(json.dumps(figures | {"rows": len(results), "different": len(differences)}, indent=2))
    return bool(differences)


if __name__ == "__main__":
    sys.exit(main())
