"""The chart of a Helm revision, packed again from Helm's record, so that an upgrade changes only values."""

import base64
import json
import re
from pathlib import Path

import yaml

from sredrill.api.base import Values
from sredrill.infra.helm import HelmError
from sredrill.sandbox.revisions import Revision
from sredrill.scenarios import packages


def _has_subcharts(revision: Revision) -> bool:
    chart = revision.stored["chart"]
    rendered = re.search(r"(?m)^# Source: [^/]+/charts/", revision.stored["manifest"])
    return bool(rendered or chart["metadata"].get("dependencies") or chart.get("lock"))


def _subcharts_version(chart: Values) -> str:
    return str((chart.get("lock") or {}).get("digest") or chart["metadata"]["version"])


def unusable(revision: Revision, why: str) -> HelmError:
    return HelmError(
        f"Revision {revision.number} holds the fault, and {why}. "
        "Deploy it again yourself, with --reset-values and your own values"
    )


def archive(revision: Revision, before: Revision, ours: Path) -> bytes:
    """Helm keeps no subcharts, so those come from `ours`, a copy of the chart that `before` runs."""
    chart = revision.stored["chart"]
    metadata, files = chart["metadata"], revision.files
    if _has_subcharts(revision) or _has_subcharts(before):
        same = _subcharts_version(chart) == _subcharts_version(before.stored["chart"])
        if not same or not (ours / "Chart.yaml").is_file():
            raise unusable(revision, "there is no copy of its subcharts here")
        # The record has only those that were enabled, under their aliases.
        listed = yaml.safe_load((ours / "Chart.yaml").read_bytes()).get("dependencies")
        metadata = metadata | {"dependencies": listed}
        files |= {f"charts/{name}": p.read_bytes() for name, p in packages.files_in(ours / "charts").items()}
    texts = {"Chart.yaml": metadata, "values.yaml": revision.defaults, "Chart.lock": chart.get("lock")}
    files |= {name: json.dumps(each, ensure_ascii=False).encode() for name, each in texts.items() if each}
    if schema := chart.get("schema"):
        files["values.schema.json"] = base64.b64decode(schema)
    return packages.pack(files)
