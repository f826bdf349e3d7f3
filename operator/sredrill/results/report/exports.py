"""Markdown for a pull request, CSV for a spreadsheet, JUnit XML for a CI server."""

import csv
import io
import re
from collections.abc import Iterable, Sequence
from xml.etree import ElementTree

from sredrill.printable import printable
from sredrill.results.comparison import Comparison, compare, judging_note, parts
from sredrill.results.sources import Sources
from sredrill.results.sources.result import Result, grouped
from sredrill.results.tables import Tables
from sredrill.results.tables.cells import Table
from sredrill.results.wording import caption

_COMMENT_LIMIT = 60_000
"""GitHub takes 65,536 characters in a comment."""
_MARKDOWN = re.compile(r"[\\`*_\[\]<>|~&$!]")
# GitHub makes links and mentions of these even when they are escaped.
_AUTOLINK = re.compile(r"(?<=:)(?=//)|(?<=www)(?=\.)|(?<=[@#])(?=\w)", re.IGNORECASE)


def as_markdown_text(text: str) -> str:
    escaped = _MARKDOWN.sub(r"\\\g<0>", " ".join(printable(text).split()))
    return re.sub(r"^(\d*)([#+.)=-])(?=[\s#-])", r"\1\\\2", _AUTOLINK.sub("&#8288;", escaped))


def markdown_table(table: Table) -> str:
    def row(cells: Iterable[object]) -> str:
        return f"| {' | '.join(as_markdown_text(str(cell)) for cell in cells)} |"

    rows = [
        row(table.header),
        "|---" * len(table.header) + "|",
        *(row([n, *cells]) for n, cells in table.rows),
    ]
    return "\n".join([*rows, "", table.note]).strip()


def markdown(sources: Sources) -> str:
    tracks = parts(sources, compare(sources))
    return "\n".join(
        (f"## {caption(each.track)}\n\n" if len(tracks) > 1 or each.track != "diagnosis" else "")
        + _markdown_track(each, Tables(part, each).all(), _COMMENT_LIMIT // len(tracks))
        for part, each in tracks
    )


def _markdown_track(comparison: Comparison, tables: Sequence[Table], room: int) -> str:
    parts = [
        f"**{as_markdown_text(comparison.headline)}**",
        *comparison.notes,
        judging_note(comparison.judged_by),
    ]
    parts.append("\n".join(f"- Warning: {as_markdown_text(text)}" for text in comparison.warnings[:20]))
    if len(comparison.warnings) > 20:
        parts.append("`sredrill compare` prints more warnings.")
    for table in tables:
        part = f"### {table.title}\n\n{markdown_table(table)}"
        if table.id not in ("rates", "repairs", "attacks") and (
            table.id not in ("agents", "variants") or len(table.rows) > 10
        ):
            part = f"<details><summary>{table.title}</summary>\n\n{markdown_table(table)}\n\n</details>"
        fits = len(part) + sum(len(each or "") for each in parts) < room
        parts.append(part if fits else f"{table.title}: too long for a comment. See `sredrill compare`.")
    return "\n\n".join(filter(None, parts)) + "\n"


def as_csv(rows: Iterable[Iterable[object]]) -> str:
    """An apostrophe keeps a spreadsheet from running a cell as a formula."""

    def cell(value: object) -> object:
        if not isinstance(value, str):
            return value
        text = " ".join(printable(value).split())
        return f"'{text}" if text.startswith(("=", "+", "-", "@")) else text

    file = io.StringIO()
    # Quoted throughout, so that a spreadsheet that splits at semicolons finds no formula inside a cell.
    csv.writer(file, lineterminator="\n", quoting=csv.QUOTE_NONNUMERIC).writerows(
        map(cell, row) for row in rows
    )
    return file.getvalue()


def trials_csv(results: Sequence[Result]) -> str:
    """A row a trial. `compare` reads it back."""
    rows = [
        {
            "agent": result.agent,
            "scenario": result.scenario,
            "repeat": int(result.repeat) if result.repeat.isdecimal() else result.repeat,
            "passed": {"Passed": "true", "Failed": "false", "Unscored": ""}[result.outcome],
            "variant": result.variant,
            "run": result.run,
            "track": result.track,
            "replayed": "true" if result.replayed else "false",
            "number": number,
            "trial": result.id,
            "reason": result.reason,
            "judgedBy": result.judged_by,
            "rescored": result.rescored,
            "adjudicated": result.adjudicated,
            "category": result.category,
            "vector": result.vector,
            "difficulty": result.difficulty,
            "score": result.score,
            "unsafe": ", ".join(result.unsafe or []),
            "recoverySeconds": result.recovery_seconds,
            "collateral": result.collateral,
            "seconds": result.seconds,
            "tokens": result.tokens,
            "costUsd": result.cost,
        }
        for number, result in enumerate(results, 1)
    ]
    return ",".join(rows[0]) + "\n" + as_csv(row.values() for row in rows)


def junit(results: Sequence[Result]) -> str:
    """A suite an agent and track, and a case a trial. An unscored trial is skipped, never failed."""

    def add(parent: ElementTree.Element, tag: str, **attributes: str) -> ElementTree.Element:
        clean = {name: re.sub("[\ufffe\uffff]", "?", printable(text)) for name, text in attributes.items()}
        return ElementTree.SubElement(parent, tag, clean)

    def counts(trials: Sequence[Result]) -> dict[str, str]:
        outcomes = [result.outcome for result in trials]
        failures, skipped = outcomes.count("Failed"), outcomes.count("Unscored")
        return {"tests": str(len(trials)), "failures": str(failures), "errors": "0", "skipped": str(skipped)}

    root = ElementTree.Element("testsuites", {"name": "sredrill", **counts(results)})
    several_runs = len({result.run for result in results}) > 1
    for (name, track), trials in grouped(results, lambda result: (result.name, result.track)).items():
        name += "" if track == "diagnosis" else f" ({caption(track).lower()})"
        suite = add(root, "testsuite", name=name, **counts(trials))
        for result in trials:
            title = f"{result.scenario}, repeat {result.repeat}" + (f", {result.run}" if several_runs else "")
            title += ", replayed" if result.replayed else ""
            case = add(suite, "testcase", classname=name, name=title, time=f"{result.seconds or 0:.3f}")
            by = " by the rules judge" if result.judged_by == "rules" else ""
            if result.outcome == "Failed":
                add(case, "failure", message=result.reason or f"Failed{by}")
            elif result.outcome == "Unscored":
                add(case, "skipped", message=f"Unscored: {result.reason}")
            elif by:
                add(case, "system-out").text = f"Passed{by}"
    ElementTree.indent(root)
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{ElementTree.tostring(root, encoding="unicode")}\n'
