"""Whether YAML fits the Kubernetes schemas."""

import re
from collections.abc import Iterator
from itertools import islice
from textwrap import dedent
from typing import Any

import yaml

from sredrill_judges.advice.tables import table
from sredrill_judges.verdict import Advice

_SCALARS: dict[str, type | tuple[type, ...]] = {
    "string": str,
    "integer": int,
    "number": (int, float),
    "boolean": bool,
}
_MOST_PROBLEMS = 10


class _HasAlias(Exception):
    pass


class _Loader(yaml.SafeLoader):
    """Reads dates as text, as Kubernetes does, and refuses aliases, which can blow up a small file."""

    yaml_implicit_resolvers = {
        first: [entry for entry in entries if not entry[0].endswith("timestamp")]
        for first, entries in yaml.SafeLoader.yaml_implicit_resolvers.items()
    }

    def fetch_alias(self) -> None:
        raise _HasAlias


def check_manifests(block: str) -> Iterator[Advice]:
    """Whole objects of built-in kinds. A fragment or a custom resource has no schema to hold it to."""
    for text in re.split(r"(?m)^---.*$", dedent(block)):
        if (
            not re.match(r"(\s*#.*\n)*\s*\{?\s*\"?(apiVersion|kind)\"?:", text[:2000].lstrip())
            or "apiVersion" not in text
        ):
            continue
        try:
            problems = _problems(yaml.load(text, _Loader))
        except _HasAlias:
            continue
        except (yaml.YAMLError, RecursionError, ValueError):
            problems = ["It is not valid YAML."]
        if problems is not None:
            yield Advice(text=text.strip(), usable=not problems, problems=problems)


def _problems(manifest: Any) -> list[str] | None:
    if not isinstance(manifest, dict):
        return None
    kinds, version, kind = table("schemas")["kinds"], str(manifest.get("apiVersion")), manifest.get("kind")
    if (name := kinds.get(f"{version}/{kind}")) is None:
        group = version.rpartition("/")[0]
        built_in = "." not in group or any(known.startswith(f"{group}/") for known in kinds)
        return [f"Kubernetes has no kind {kind} in {version}."] if built_in else None
    metadata = manifest.get("metadata")
    named = isinstance(metadata, dict) and metadata.keys() & {"name", "generateName"}
    return [
        *islice(misfits(manifest, name, str(kind)), _MOST_PROBLEMS),
        *([] if named else ["It has no name."]),
    ]


def misfits(value: Any, expected: Any, path: str) -> Iterator[str]:
    if isinstance(expected, str):
        expected = table("schemas")["types"].get(expected, expected)
    if value is None or expected in ("any", "object"):
        return
    if isinstance(expected, str):
        if not isinstance(value, _SCALARS.get(expected, object)) or isinstance(value, bool) != (
            expected == "boolean"
        ):
            yield f"{path} must be of type {expected}."
    elif not isinstance(value, type(expected)):
        yield f"{path} must be a {'list' if isinstance(expected, list) else 'mapping'}."
    elif isinstance(value, list):
        for index, item in enumerate(value):
            yield from misfits(item, expected[0], f"{path}[{index}]")
    else:
        yield from (
            f"{path}.{field} is required." for field in expected.get("required", []) if field not in value
        )
        for field, inner in value.items():
            if kind := expected.get("*") or expected["fields"].get(field):
                yield from misfits(inner, kind, f"{path}.{field}")
            else:
                yield f"{path}.{field} is not a field."
