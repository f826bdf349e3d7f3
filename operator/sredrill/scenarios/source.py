"""An incident's source code: the application's files, renamed, and the pull requests that change them."""

from collections.abc import Iterable
from functools import lru_cache, reduce

import yaml
from pydantic import ValidationError

from sredrill.api.application import Changes
from sredrill.api.fault import Edit, PastChange
from sredrill.errors import UserError, unknown
from sredrill.scenarios import packages
from sredrill.scenarios.variation import Variation

Files = dict[str, str]


def _text(content: bytes) -> str:
    """Lines end as they do in a scenario's `find`. A binary file is kept byte for byte."""
    text = content.decode("utf-8", "surrogateescape")
    return text if _is_binary(text) else text.replace("\r\n", "\n").replace("\r", "\n")


def _is_binary(text: str) -> bool:
    """As git tells."""
    return "\0" in text[:8000]


@lru_cache(maxsize=8)
def _read(place: str) -> Files:
    return {
        name: _text(file.read_bytes()) for name, file in packages.files_in(packages.folder(place)).items()
    }


def application_files(variation: Variation) -> Files:
    source = variation.spec.source
    return {
        variation.rename(path): text if _is_binary(text) else variation.rename(text)
        for path, text in (_read(source.path) if source else {}).items()
        if source and path != source.changes_file
    }


@lru_cache(maxsize=8)
def _changes_in(place: str, name: str) -> Changes:
    if name not in _read(place):
        raise UserError(unknown("file", name, _read(place)))
    try:
        return Changes.model_validate(yaml.load(_read(place)[name], yaml.CSafeLoader))
    except (yaml.YAMLError, ValidationError) as error:
        raise UserError(f"{name} must hold `history` and `harmlessChanges`: {str(error)[:500]}") from None


def application_changes(variation: Variation) -> Changes:
    """Those in the Application, and then those in its `changesFile`."""
    source = variation.spec.source
    if not source or not source.changes_file:
        return source or Changes()
    more = variation.rendered(_changes_in(source.path, source.changes_file))
    harmless = source.harmless_changes + more.harmless_changes
    return more.model_copy(update={"history": source.history + more.history, "harmless_changes": harmless})


def scenario_history(variation: Variation) -> list[PastChange]:
    """Oldest first."""
    return sorted(variation.scenario.spec.history, key=lambda each: -each.days_ago)


def source_files(variation: Variation) -> Files:
    """As the incident begins: with the scenario's history."""
    edits = [edit for change in scenario_history(variation) for edit in change.edits]
    return with_edits(application_files(variation), edits)


def edited(path: str, text: str | None, edit: Edit) -> str:
    """`text` is None where there is no such file."""
    if not edit.find:
        if text is not None:
            raise UserError(f"{path} exists already. Give `find`, the text to replace.")
        return edit.replace
    if text is None:
        raise UserError(f"There is no file {path}.")
    if (count := text.count(edit.find)) != 1:
        fix = "Add a neighbouring line to it." if count else "Copy it exactly, indentation included."
        raise UserError(f"`find` must occur once in {path}, but occurs {count} times. {fix}")
    return text.replace(edit.find, edit.replace)


def with_edit(files: Files, edit: Edit) -> Files:
    if edit.find and edit.path not in files:
        raise UserError(unknown("file", edit.path, files))
    return files | {edit.path: edited(edit.path, files.get(edit.path), edit)}


def with_edits(files: Files, edits: Iterable[Edit]) -> Files:
    return reduce(with_edit, edits, files)
