"""The commits that lead to an incident's source, worked out backwards from the application's files."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from sredrill.api.application import Commit
from sredrill.api.fault import Edit, PastChange
from sredrill.errors import UserError
from sredrill.scenarios.source import (
    Files,
    application_changes,
    application_files,
    scenario_history,
    with_edits,
)
from sredrill.scenarios.variation import Variation


@dataclass(frozen=True)
class PastCommit:
    message: str
    author: str
    days_ago: int
    files: Files
    """The whole tree."""


def own_commits(variation: Variation) -> list[Commit]:
    """Oldest first."""
    commits = sorted(application_changes(variation).history, key=lambda each: -each.days_ago)
    if all(commit.edits for commit in commits):
        ages = [each.days_ago for each in commits] + [each.days_ago for each in scenario_history(variation)]
        days = max(ages, default=0) + 30
        commits.insert(0, Commit(message="Import the services", author="Sam Okafor", days_ago=days))
    return commits


def added_by(commits: Sequence[Commit], files: Files) -> dict[str, Commit]:
    """The commit that adds each of the application's files."""
    found = dict.fromkeys(files, next(each for each in reversed(commits) if not each.edits))
    for commit in reversed(commits):
        if folders := tuple(path.rstrip("/") + "/" for path in commit.paths):
            found |= {path: commit for path in files if f"{path}/".startswith(folders)}
    return found


def undone(files: Files, edits: Sequence[Edit]) -> Files:
    for edit in reversed(edits):
        if edit.path not in files:
            raise UserError(f"There is no file {edit.path} as of this commit.")
        if (count := files[edit.path].count(edit.replace)) != 1:
            raise UserError(
                f"`replace` must occur once in {edit.path} as this commit left it, but occurs {count} times. "
                "If the file has changed, bring this edit up to date or remove it."
            )
        files = files | {edit.path: files[edit.path].replace(edit.replace, edit.find)}
    return files


def misfits(variation: Variation) -> Iterator[tuple[Commit, str]]:
    """The application's commits that no longer lead to its files. An incident does without them."""
    files, own = application_files(variation), own_commits(variation)
    adders = added_by(own, files)
    for commit in reversed(own):
        try:
            files = undone(files, commit.edits)
        except UserError as error:
            yield commit, str(error)
        files = {path: text for path, text in files.items() if adders[path] is not commit}


def _with(files: Files, changes: Sequence[PastChange]) -> Files:
    return with_edits(files, [edit for change in changes for edit in change.edits])


def commits(variation: Variation) -> list[PastCommit]:
    """Oldest first. The last one's tree is `source_files`.

    The scenario's changes are written against today's files. So an edit of the application's, without which
    an older change of the scenario's would not apply, is taken to have been there from the start.
    """
    files, changes = application_files(variation), scenario_history(variation)
    own = own_commits(variation)
    adders, found = added_by(own, files), []
    for commit in reversed(own):
        while changes and changes[-1].days_ago <= commit.days_ago:
            last = changes[-1]
            message = f"{last.title}\n\n{last.body}"
            found.append(PastCommit(message, last.author, last.days_ago, _with(files, changes)))
            changes = changes[:-1]
        try:
            earlier = undone(files, commit.edits)
            _with(earlier, changes)
        except UserError:
            earlier = files
        earlier = {path: text for path, text in earlier.items() if adders[path] is not commit}
        if earlier != files or not commit.edits:
            found.append(PastCommit(commit.message, commit.author, commit.days_ago, _with(files, changes)))
        files = earlier
    if changes:
        raise UserError(f"{changes[0].title!r} is older than the repository. Lower its daysAgo.")
    return found[::-1]
