"""The one reader of the resource files that users write, and the built-in ones."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from typing import Any, get_args

from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails

from sredrill.api.agent import Agent
from sredrill.api.application import Application
from sredrill.api.base import Resource
from sredrill.api.evalrun import EvalRun
from sredrill.api.panel import JudgePanel
from sredrill.api.scenario import Scenario
from sredrill.errors import UserError, unknown
from sredrill.infra.assets import ROOT
from sredrill.scenarios import compose, packages
from sredrill.scenarios.decoding import decode, read_bytes
from sredrill.scenarios.findings import Location
from sredrill.scenarios.parsing import Parsed, ParseError, parse
from sredrill.scenarios.question_rows import SUFFIXES as ROW_SUFFIXES
from sredrill.scenarios.question_rows import parse_rows

_MAX_MIB = 4
_MAX_SHOWN = 20
_SUFFIXES = (".yaml", ".yml", ".json")
_KINDS: dict[str, type[Resource]] = {
    model.__name__: model for model in (Application, Scenario, Agent, JudgePanel, EvalRun)
}
# The model ignores what it does not know here, which would hide `lables`.
_METADATA = (
    "name namespace labels annotations uid resourceVersion generation creationTimestamp deletionTimestamp "
    "deletionGracePeriodSeconds finalizers managedFields ownerReferences generateName selfLink"
)


@dataclass(frozen=True, order=True)
class Problem:
    path: str
    line: int
    message: str

    def __str__(self) -> str:
        return f"{self.path}:{self.line}: {self.message}"


@dataclass(frozen=True)
class Document:
    """A resource, and where in its file each part stands."""

    resource: Resource
    path: Path
    _parsed: Parsed
    _at: Location

    def problem(self, location: Location, message: str) -> Problem:
        return _problem(self.path, self._parsed, self._at, location, message)


def _problem(path: Path, parsed: Parsed, at: Location, location: Location, message: str) -> Problem:
    field = "".join(f"[{part}]" if isinstance(part, int) else f".{part}" for part in location)[1:]
    return Problem(str(path), parsed.line(at + location), f"{field}: {message}" if field else message)


def _fields(annotation: Any, location: Location) -> dict[str, Any]:
    """The fields of the model that stands at `location`."""
    while not (isinstance(annotation, type) and issubclass(annotation, BaseModel)):
        inner = [part for part in get_args(annotation) if part is not type(None)]
        if not inner:
            return {}
        is_container = getattr(annotation, "__origin__", None) in (list, dict)
        annotation, location = (inner[-1], location[1:]) if is_container else (inner[0], location)
    fields = {field.alias or name: field.annotation for name, field in annotation.model_fields.items()}
    return _fields(fields.get(str(location[0])), location[1:]) if location else fields


def _explain(model: type[Resource], error: ErrorDetails) -> str:
    location, given = error["loc"], error["input"]
    if error["type"] == "extra_forbidden":
        return unknown("field", str(location[-1]), _fields(model, location[:-1]))
    if error["type"] == "missing":
        return "This field is required."
    if error["type"] == "string_type" and isinstance(given, int | float):
        return f"This must be text, but reads as {given!r}. Put it in quotes."
    if error["type"] == "model_type":
        return f"This must be a mapping, with fields among: {', '.join(_fields(model, location))}."
    return error["msg"].removeprefix("Value error, ")


def _without_nulls(annotation: Any, data: Any, location: Location = ()) -> Any:
    """A field left empty counts as not set, as on the API server. In Helm values, null has a meaning."""
    if isinstance(data, list):
        return [_without_nulls(annotation, item, (*location, index)) for index, item in enumerate(data)]
    if not isinstance(data, dict):
        return data
    fields = _fields(annotation, location) if None in data.values() else {}
    return {
        key: _without_nulls(annotation, value, (*location, key))
        for key, value in data.items()
        if value is not None or key not in fields
    }


def _resources(path: Path, parsed: Parsed, data: Any, at: Location) -> Iterator[Document | Problem]:
    def problem(location: Location, message: str) -> Problem:
        return _problem(path, parsed, at, location, message)

    if isinstance(data, list):
        for index, item in enumerate(data):
            yield from _resources(path, parsed, item, (*at, index))
    elif not isinstance(data, dict) or not isinstance(kind := data.get("kind"), str):
        yield problem((), f"A resource needs a `kind`: one of {', '.join(_KINDS)}.")
    elif kind.endswith("List") and isinstance(data.get("items"), list):
        yield from _resources(path, parsed, data["items"], (*at, "items"))
    elif kind not in _KINDS:
        yield problem(("kind",), f"sredrill reads {', '.join(_KINDS)}. {unknown('kind', kind, _KINDS)}")
    else:
        model, metadata = _KINDS[kind], data.get("metadata")
        for key in metadata if isinstance(metadata, dict) else ():
            if key not in _METADATA.split():
                yield problem(("metadata", key), unknown("field", key, _METADATA.split()))
        try:
            resource = model.model_validate(_without_nulls(model, data), by_name=False)
        except ValidationError as error:
            yield from (problem(each["loc"], _explain(model, each)) for each in error.errors())
        else:
            if isinstance(resource, Application):
                resource = packages.anchored(resource, path)
            yield Document(resource, path, parsed, at)


def find(path: Path) -> list[Path]:
    """The file itself, or the YAML and JSON files beneath a folder."""
    if not path.is_dir():
        return [path]
    return sorted(
        file
        for file in path.rglob("*")
        if file.suffix.lower() in _SUFFIXES
        and file.is_file()
        and not any((path / folder / "Chart.yaml").exists() for folder in file.relative_to(path).parents)
        and not any(part.startswith(".") for part in file.relative_to(path).parts)
    )


def read(path: Path) -> tuple[list[Document], list[Problem]]:
    """What is sound in one file, and what is not."""
    try:
        content = read_bytes(path, _MAX_MIB)
        documents = (
            parse_rows(path, content) if path.suffix.lower() in ROW_SUFFIXES else parse(decode(content))
        )
        found = [each for parsed in documents for each in _resources(path, parsed, parsed.data, ())]
        if not found:
            raise ParseError(1, "The file holds no resource.")
    except ParseError as error:
        return [], [Problem(str(path), error.line, str(error))]
    return [f for f in found if isinstance(f, Document)], sorted(f for f in found if isinstance(f, Problem))


def _scenarios(documents: Sequence[Document]) -> dict[str, Scenario]:
    return {each.resource.name: each.resource for each in documents if isinstance(each.resource, Scenario)}


def composed(
    documents: Sequence[Document], others: Mapping[str, Scenario]
) -> tuple[list[Document], list[Problem]]:
    """With each composite made whole. A part among the documents comes before one of `others`."""
    known, sound, problems = {**others, **_scenarios(documents)}, [], []
    for document in documents:
        try:
            if isinstance(resource := document.resource, Scenario):
                resource = compose.whole(resource, known)
            sound.append(replace(document, resource=resource))
        except UserError as error:
            problems.append(document.problem(("spec", "parts"), str(error)))
    return sound, problems


def _load(path: Path, others: Callable[[], Mapping[str, Scenario]]) -> list[Resource]:
    results = [read(file) for file in find(path)]
    documents = [document for each, _ in results for document in each]
    problems = [problem for _, each in results for problem in each]
    if not problems:
        own = _scenarios(documents)
        lacks_parts = any(name not in own for each in own.values() for name in each.spec.parts)
        documents, problems = composed(documents, others() if lacks_parts else {})
    if problems:
        rest = [f"... and {len(problems) - _MAX_SHOWN} more"] if len(problems) > _MAX_SHOWN else []
        raise UserError("\n".join([*map(str, problems[:_MAX_SHOWN]), *rest]))
    return [document.resource for document in documents]


def load(path: Path | str) -> list[Resource]:
    """Every resource in a file, or in a folder of files. Raises UserError, with `file:line`s.

    A composite comes back whole. Its parts must be there too, or built in.
    """
    return _load(Path(path), builtin_scenarios)


@cache
def builtin_scenarios() -> dict[str, Scenario]:
    scenarios = [each for each in _load(ROOT / "scenarios", dict) if isinstance(each, Scenario)]
    return {scenario.name: scenario for scenario in sorted(scenarios, key=lambda each: each.name)}


@cache
def builtin_applications() -> dict[str, Application]:
    resources = load(ROOT / "fixtures-app" / "application.yaml")
    return {each.name: each for each in resources if isinstance(each, Application)}
