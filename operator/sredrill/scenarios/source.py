"""An incident's source code: the application's files, renamed, and the pull requests that change them."""

from collections.abc import Iterable
from functools import lru_cache, reduce

from sredrill.api.fault import Edit, PastChange, PullRequest
from sredrill.errors import UserError, unknown
from sredrill.scenarios import packages
from sredrill.scenarios.variation import Variation, shuffled

Files = dict[str, str]

# The same number in every incident, faulty ones included, so that counting them tells nothing.
_MERGES = 4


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
    }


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


def _apply_in_turn(files: Files, requests: list[PullRequest]) -> bool:
    try:
        for request in requests:
            for edit in request.edits:
                files = with_edit(files, edit)
    except UserError:
        return False
    return len({request.branch for request in requests}) == len(requests)


def harmless_changes(variation: Variation) -> tuple[list[PullRequest], list[PullRequest]]:
    """Those to merge before the faults, and those to merge after. None gets in a fault's way."""
    source = variation.spec.source
    pool = {each.branch: each for each in source.harmless_changes} if source else {}
    faulty = [fault.pull_request for fault in variation.scenario.spec.faults if fault.pull_request]
    wanted = max(2, _MERGES - len(faulty))
    early = int(shuffled(variation.seed, "merges", [str(count) for count in range(1, wanted)])[0])
    files = source_files(variation)
    chosen: list[PullRequest] = []
    for branch in shuffled(variation.seed, "harmless", list(pool)):
        trial = [*chosen, pool[branch]]
        if len(trial) <= wanted and _apply_in_turn(files, trial[:early] + faulty + trial[early:]):
            chosen = trial
    if 1 < len(chosen) <= early and _apply_in_turn(files, chosen[:-1] + faulty + chosen[-1:]):
        early = len(chosen) - 1
    return chosen[:early], chosen[early:]
