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
_START = re.compile(r"""(?:\s*+#.*\n)*+\s*+\{?\s*+"?(?:apiVersion|kind)"?:""")
_NOT_LITERAL = re.compile(r"\.\.\.|\u2026|\{\{|\$[{(A-Z]|<\w[^<>\n]{0,60}>|^\+", re.M)
"""An elision, a template, a variable, a placeholder or a diff."""
_MISSING_PART = re.compile(r"It has no name|\w+(\.spec)?\.\w+ is required")
"""What a patch, or the changed part of an object, leaves out."""
_IN_FLUX = ("admissionregistration", "certificates", "coordination", "flowcontrol", "resource", "storage")
"""Groups whose alpha and beta versions differ among recent releases."""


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


def check_manifests(block: str, fenced: bool) -> Iterator[Advice]:
    """Whole objects of built-in kinds. A fragment or a custom resource has no schema to hold it to."""
    for text in re.split(r"(?m)^---.*$", dedent(block)):
        if not _START.match(text[:2000]) or "apiVersion" not in text:
            continue
        try:
            problems = _problems(yaml.load(text, _Loader))
        except _HasAlias:
            continue
        except (yaml.YAMLError, RecursionError, ValueError):
            # Prose or a command may follow it.
            is_mixed = not fenced or re.search(r"(?m)^(\$|kubectl|helm) ", text)
            problems = None if is_mixed else ["It is not valid YAML."]
        is_fragment = problems and (_NOT_LITERAL.search(text) or _lacks_only_parts(problems))
        if problems is not None and not is_fragment:
            yield Advice(text=text.strip(), usable=not problems, problems=problems)


def _lacks_only_parts(problems: list[str]) -> bool:
    """Once a whole part is left out, so may be what the other parts require."""
    is_omission = (problem.endswith(("is required.", "no name.")) for problem in problems)
    return any(map(_MISSING_PART.match, problems)) and all(is_omission)


def _problems(manifest: Any) -> list[str] | None:
    if not isinstance(manifest, dict):
        return None
    kinds, version, kind = table("schemas")["kinds"], str(manifest.get("apiVersion")), manifest.get("kind")
    if (name := kinds.get(f"{version}/{kind}")) is None:
        group = version.rpartition("/")[0]
        built_in = "." not in group or any(known.startswith(f"{group}/") for known in kinds)
        in_flux = group.partition(".")[0] in _IN_FLUX and not version.endswith("/v1")
        if not built_in or in_flux or str(kind).endswith("List") or kind == "Config":
            return None
        return [f"Kubernetes has no kind {kind} in {version}."]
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
