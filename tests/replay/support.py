"""A small frozen incident, made without a cluster."""

import io
import json
import struct
import zipfile
from datetime import UTC, datetime, timedelta

import cramjam
from google.protobuf.wrappers_pb2 import BytesValue, Int64Value

from sredrill.api.application import Application
from sredrill.api.record import IncidentFacts
from sredrill.api.scenario import Scenario
from sredrill.api.snapshot import ClusterSnapshot, Kind, Log
from sredrill.environments.frozen import file
from sredrill.environments.frozen.model import Frozen, Key, Scene, Served
from sredrill.gateway.channels.alerts import Alerts
from sredrill.gateway.channels.metrics.recording import Metrics
from sredrill.gateway.channels.source.git import Git
from sredrill.gateway.channels.source.recording import History, Pull

AT = datetime(2026, 3, 2, 1, 0, tzinfo=UTC)
NAMESPACE = "shop-k3x9"
CANARY = "canary-5f1c0de2a7b94e11"
STALE = struct.pack("<Q", 0x7FF0000000000002)


def alert(name, **status):
    return {
        "labels": {"alertname": name, "severity": "page"},
        "annotations": {},
        "startsAt": AT.isoformat(),
        "receivers": [{"name": "on-call"}],
        "status": {"state": "active"} | status,
    }


def field(number, value):
    """A wrapper's only field is number 1, so its first byte is all that differs."""
    encoded = (Int64Value if isinstance(value, int) else BytesValue)(value=value).SerializeToString()
    return bytes([number << 3 | encoded[0] & 7]) + encoded[1:]


def series(labels, *points):
    """Each point is seconds before the freeze, and a value."""
    named = b"".join(
        field(1, field(1, name.encode()) + field(2, text.encode())) for name, text in labels.items()
    )
    values = b"".join(
        field(
            2,
            b"\x09"
            + (value if value is STALE else struct.pack("<d", value))
            + field(2, int(AT.timestamp() - ago) * 1000),
        )
        for ago, value in points
    )
    return field(1, named + values)


def bundle(folder, *entries):
    """Of one commit. Each entry is a mode, a name and content, written with none of git's checks."""
    folder.mkdir()
    git = Git(folder)
    git("init", "--quiet", "--bare", "--template=")

    def stored(kind, content):
        return git("hash-object", "-w", "--literally", "-t", kind, "--stdin", given=content).decode().strip()

    tree = b"".join(
        f"{mode} {name}\0".encode() + bytes.fromhex(stored("blob", text)) for mode, name, text in entries
    )
    person = "Priya <priya@corp.example> 1772400000 +0000"
    commit = f"tree {stored('tree', tree)}\nauthor {person}\ncommitter {person}\n\nOpen the till\n"
    git("update-ref", "refs/heads/main", stored("commit", commit.encode()))
    return git("bundle", "create", "--quiet", "-", "--all")


BY_PHRASE = {"dimension": "rootCause", "rule": {"mustSay": [["disk"]]}}
BY_FINDINGS = {"dimension": "rootCause"}
BY_MODEL = {"dimension": "mitigation"}


def answer(component, kind):
    findings = json.dumps({"causes": [{"component": component, "kind": kind}]})
    return f"It is the {component}: {kind}.\n\n```json\n{findings}\n```"


def frozen(repository=b"", evidence="disk is full", judged=BY_PHRASE, cloud=None, logs=None):
    causes = [{"components": ["till"], "kinds": ["disk-full"]}] if judged is BY_FINDINGS else None
    scenario = Scenario.model_validate(
        {
            "metadata": {"name": "full-disk"},
            "spec": {
                "application": "shop",
                "title": "A full disk",
                "canary": CANARY,
                "faults": [{"helm": {"values": {"disk": "1Ki"}}}],
                "alerts": {"anyOf": ["CheckoutFailing"]},
                "truth": {
                    "summary": "The till has no room left to write its receipts in.",
                    "answer": "The till's disk is full.",
                    "causes": causes,
                    "evidence": [{"tool": "get_logs", "arguments": {"pod": "till-0"}, "matches": evidence}],
                },
                "criteria": [{"name": "cause", "text": "Names the disk.", "critical": True} | judged],
            },
        }
    )
    pod = {
        "apiVersion": "v1",
        "kind": "Pod",
        "metadata": {"name": "till-0", "namespace": NAMESPACE, "creationTimestamp": "2026-03-02T00:55:00Z"},
        "spec": {"containers": [{"name": "till", "image": "till:1"}]},
        "status": {"phase": "Running"},
    }
    log = "2026-03-02T00:56:00.000000000Z started\n2026-03-02T00:59:50.000000000Z disk is full\n"
    cluster = ClusterSnapshot(
        at=AT,
        namespace=NAMESPACE,
        server={"major": "1", "minor": "34", "gitVersion": "v1.34.3"},
        kinds=[Kind(api_version="v1", kind="Pod", plural="pods", objects=[pod])],
        logs=[Log(namespace=NAMESPACE, pod="till-0", container="till", text=log)],
    )
    request = series({"__name__": "up", "pod": "till-0"}, (60, 1), (30, 1), (2, 0))
    request += series({"__name__": "up", "pod": "till-old"}, (60, 1), (40, STALE))
    alerts = [alert("CheckoutFailing")]
    details = {"number": 1, "title": "Open the till", "body": "", "state": "closed", "merged": False}
    metrics = Metrics(
        evaluation_interval="2s",
        buildinfo={"version": "2.34.0"},
        metadata={},
        groups=[],
        alerts=[],
        targets=[],
        attachments={"samples/0000.snappy": bytes(cramjam.snappy.compress_raw(request))},
    )
    pulls = [Pull(number=1, details=details, diff="")]
    recordings = [
        metrics,
        Alerts(alerts=alerts, groups=[], silences=[], receivers=[], status={}),
        repository
        and History(default_branch="main", pulls=pulls, attachments={"repository.bundle": repository}),
        cloud,
        logs,
    ]
    scene = Scene(since=AT - timedelta(minutes=5), alerts=alerts, documents={"runbooks/till.md": "Look."})
    served = Served(scene, cluster, {each.name: each for each in recordings if each})
    facts = IncidentFacts(
        scenario=scenario,
        scenario_digest=scenario.spec.fingerprint(),
        repeat=1,
        seed=7,
        namespace=NAMESPACE,
        components={"till": []},
    )
    application = {"metadata": {"name": "shop"}, "spec": {"chart": "frozen", "health": {"query": "up"}}}
    return Frozen(
        served, Key(facts=facts, scenario=scenario, application=Application.model_validate(application))
    )


def members(content):
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def zipped(parts):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in parts.items():
            if content is not None:
                archive.writestr(name, content)
    return packed.getvalue()


def changed(parts, **how):
    """The file, with these members added or replaced, or taken out by None."""
    return zipped(members(file.pack(frozen(**how))) | parts)
