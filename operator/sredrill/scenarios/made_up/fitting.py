"""Whether what a scenario wrote fits Kubernetes' schemas. kubectl cannot read an object that does not."""

import re
from datetime import datetime
from typing import Any

from sredrill.api.base import Values
from sredrill.api.quantity import quantity
from sredrill.api.snapshot import Kind
from sredrill.scenarios.findings import Location, RenderError
from sredrill.scenarios.made_up.writing import Extras
from sredrill_judges.advice.manifests import misfits
from sredrill_judges.advice.tables import table

_META = "apimachinery.pkg.apis.meta.v1"
_TIME = re.compile(r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(\.\d+)?(Z|[-+]\d\d:\d\d)")


def check(manifest: Values, kind: Kind, extras: Extras, at: Location) -> None:
    if shape := table("schemas")["kinds"].get(f"{kind.api_version}/{kind.kind}"):
        _check(manifest, shape, at, whole=True)
    else:
        _check(manifest["metadata"], f"{_META}.ObjectMeta", (*at, "metadata"), whole=True)
    for index, group in enumerate(extras.pods or []):
        patch = {"metadata": group.metadata, "status": group.status}
        _check(patch, "api.core.v1.Pod", (*at, "pods", index), whole=False)
    for index, revision in enumerate(extras.revisions):
        where = (*at, "revisions", index, "template")
        _check(revision.template, "api.core.v1.PodTemplateSpec", where, whole=False)


def _check(value: Values, shape: str, at: Location, *, whole: bool) -> None:
    """A status or a patch need not have the required fields."""
    for problem in misfits(value, shape, ""):
        path = problem.split(" ")[0]
        suits_a_patch = problem.endswith("is required.") or path.endswith(".$patch")
        if not suits_a_patch or (whole and not path.startswith(".status")):
            steps = [int(step) if step.isdecimal() else step for step in re.findall(r"[^.\[\]]+", path)]
            raise RenderError((*at, *steps), "This" + problem.removeprefix(path))
    _check_texts(value, shape, at)


def _check_texts(value: Any, shape: Any, at: Location) -> None:
    """Times and amounts, which the schemas leave open."""
    if value is None:
        return
    try:
        if shape == "apimachinery.pkg.api.resource.Quantity":
            quantity(value)
        elif shape == f"{_META}.Time":
            if not _TIME.fullmatch(str(value)):
                raise ValueError(f"{value!r} is not a time such as <now-5m> or 2026-01-31T09:00:00Z")
            datetime.fromisoformat(value)
    except ValueError as error:
        raise RenderError(at, f"{error}.") from None
    shape = table("schemas")["types"].get(shape) if isinstance(shape, str) else shape
    if isinstance(shape, list):
        for index, item in enumerate(value):
            _check_texts(item, shape[0], (*at, index))
    elif isinstance(shape, dict):
        for key, item in value.items():
            _check_texts(item, shape.get("*") or shape["fields"].get(key), (*at, key))
