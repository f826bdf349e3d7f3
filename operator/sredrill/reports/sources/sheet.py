"""Turns the rows of a CSV file of outcomes into Results."""

import hashlib
import re
import unicodedata
from collections import Counter
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import get_args

from sredrill.api.record import DEFAULT_VARIANT
from sredrill.errors import UserError
from sredrill.reports.sources.headings import OWN, REQUIRED, lacking, names_of
from sredrill.reports.sources.result import Result, Track
from sredrill.scenarios import sheets
from sredrill.scenarios.decoding import read_bytes
from sredrill.scenarios.parsing import ParseError
from sredrill_judges.verdict import JudgedBy, Outcome

_MAX_MIB = 100
_MAX_NAME = 200
_JUDGES = {name: name for name in get_args(JudgedBy)}
_TRACKS = {name.lower(): name for name in get_args(Track)}
# Spreadsheets save TRUE and FALSE in their user's language.
_YES = (
    "true t yes y 1 pass passed ok success ✓ ✔ ✅ wahr vrai verdadero verdadeiro vero waar sant prawda истина"
)
_NO = "false f no n 0 fail failed failure ✗ ✘ ❌ falsch faux falso onwaar falskt fałsz ложь"
_REASONS = {
    **dict.fromkeys(["timeout", "timedout", "timed out"], "TimedOut"),
    **dict.fromkeys(["crash", "crashed"], "Crashed"),
}
_WORDS: dict[str, Outcome] = {
    **dict.fromkeys(_YES.split(), "Passed"),
    **dict.fromkeys([*_NO.split(), *_REASONS], "Failed"),
    # Inspect's scores.
    **dict.fromkeys(["c", "correct"], "Passed"),
    **dict.fromkeys(["i", "incorrect"], "Failed"),
    # Nothing says whether the agent or its harness broke.
    **dict.fromkeys(["error", "errored", "skip", "skipped"], "Unscored"),
    **dict.fromkeys(
        ["", "unscored", "na", "n/a", "#n/a", "nan", "null", "none", "-", "\u2013", "\u2014"], "Unscored"
    ),
}
_COLOUR_OR_DIRECTION = re.compile(r"\x1b\[[\d;]*m|[\u200e\u200f]")
_NUMBER = re.compile(r"\+?\d{1,15}(\.\d*|,0{1,2})?(e[+-]?0?\d)?")
_SUMMARY = re.compile(r"(grand |sub)?(totals?|sum|average|mean|overall):?", re.IGNORECASE)


def read_sheet(path: Path, notes: list[str], columns: Mapping[str, str] | None = None) -> list[Result]:
    """`columns` gives the sheet's own heading for some of our names."""
    try:
        return _results(path, *_table(path, columns or {}), notes)
    except ParseError as error:
        raise UserError(f"{path}, line {error.line}: {error}") from None


def _results(path: Path, header: list[str], rows: Iterator[sheets.Row], notes: list[str]) -> list[Result]:
    defaults = {} if "agent" in header else {"agent": path.stem}
    if defaults:
        notes.append(f"{path} has no column 'agent', so its agent is called {path.stem!r}.")
    seen: Counter[tuple[str, ...]] = Counter()
    spellings = {("variant", DEFAULT_VARIANT): DEFAULT_VARIANT}
    lines: dict[tuple[str, ...], int] = {}
    results = []
    for found in rows:
        if _swallows_rows(found, header):
            raise ParseError(found.line, sheets.STRAY_QUOTE)
        line, cells = found.line, [_cell(cell) for cell in found.cells]
        if not (filled := [cell for cell in cells if cell]):
            continue
        row = defaults | {name: cell for name, cell in zip(header, cells, strict=False) if name}
        where = f"{path}, line {line}"
        if _is_remark(row, filled):
            notes.append(f"{where} holds no outcome, and was left out.")
            continue
        found.check_width(len(header))
        if "passed" not in row:
            shifted = _is_decided(cells[-1]) and not _plain(cells[-1]).isdecimal()
            if shifted or len(list(filter(None, header[len(cells) :]))) > 1:
                raise UserError(f"{where} has too few cells. Give it one for each column of the header.")
            notes.append(f"{where} ends before the column 'passed', and is taken as unscored.")
        for column in ("agent", "scenario", "variant") if row.get("variant") else ("agent", "scenario"):
            row[column] = _name(where, column, row.get(column, ""), spellings, notes)
        result = _result(where, row)
        if "repeat" not in header:
            key = result.key
            seen[key] += 1
            result.repeat = str(seen[key])
        if (first := lines.setdefault(result.key, line)) != line:
            raise UserError(
                f"{where} repeats line {first}: agent {result.agent!r}, scenario {result.scenario!r}, "
                f"repeat {result.repeat}. Remove one, or give each its own number in the column 'repeat'."
            )
        results.append(result)
    if not results:
        raise UserError(f"{path} has a header but no outcomes.")
    if again := seen.total() - len(seen):
        notes.append(f"{path} has no column 'repeat'. Rows taken as repeats of an earlier one: {again:,}.")
    notes += _lookalikes(spellings)
    # Two files are two runs, unless they hold the very same outcomes.
    content = repr(sorted((result.key, result.outcome) for result in results))
    run = "csv-" + hashlib.sha256(content.encode()).hexdigest()[:8]
    for result in results:
        # Only in our own export does `run` name a run. Elsewhere it may well count 1, 2, 3 in every file.
        if OWN not in header or not result.run:
            result.run = f"{run} {result.run}".strip()
    return results


def _table(path: Path, columns: Mapping[str, str]) -> tuple[list[str], Iterator[sheets.Row]]:
    """Our name for each column, and the rows below the header."""
    near_misses = [list(dict.fromkeys([*REQUIRED, *columns]))]

    def is_header(row: sheets.Row) -> bool:
        headings = [_cell(cell) for cell in row.cells]
        names, lacks = names_of(headings, columns), lacking(headings, columns)
        if any(names) and lacks:
            near_misses.append(lacks)
        # A title can mention every column, so with spaces between them nothing else may be there.
        return not lacks and (row.separator != " " or all(names))

    text = _COLOUR_OR_DIRECTION.sub("", sheets.decode_sheet(read_bytes(path, _MAX_MIB)))
    rows = sheets.read(text, is_header, strict=False)
    if not (first := next(rows, None)):
        nearest = min(near_misses, key=len)
        lacks = [f"{name} ({columns[name]!r})" if columns.get(name) else name for name in nearest]
        raise UserError(
            f"{path} needs a header with agent, scenario and passed. It lacks {', '.join(lacks)}. "
            "Name other headings with --column NAME=HEADING. --column agent= calls the agent after the file."
        )
    header = names_of([_cell(cell) for cell in first.cells], columns)
    if twice := [name for name in header if name and header.count(name) > 1]:
        raise ParseError(first.line, f"The header has the column {twice[0]!r} twice. Remove one.")
    return header, rows


def _swallows_rows(row: sheets.Row, header: list[str]) -> bool:
    """A stray quotation mark takes in the rows up to the next one, or to the end of the file."""
    if len(row.source) == 1:
        return False
    whole = [cells for line in row.source if len(cells := line.split(row.separator)) == len(header)]
    outcomes = sum(_is_decided(cells[header.index("passed")].strip(' "\n')) for cells in whole)
    return outcomes > 1 or any(cell.count(row.separator) >= 3 and cell.endswith("\n") for cell in row.cells)


def _cell(text: str) -> str:
    """Without padding, and without the marks that keep a spreadsheet from reading text as a formula."""
    text = " ".join(text.split())
    if text[:1] in ("'", "=", "\u201c"):
        return re.sub(r"""^'([=+@\d-][^']*)$|^="(.*)"$|^'(.*)'$|^\u201c(.*)\u201d$""", r"\1\2\3\4", text)
    return text


def _is_remark(row: dict[str, str], filled: list[str]) -> bool:
    """A total, a footnote or a comment, as opposed to a row that was cut short or has another separator."""
    text = filled[0]
    if text.startswith("# ") or (_SUMMARY.fullmatch(text) and not row.get("repeat", "1")):
        return True
    if row.get("agent") and row.get("scenario") and _plain(row.get("passed", "?")) in _WORDS:
        return False
    if text.startswith("#") or any(map(_SUMMARY.fullmatch, filled[:2])):
        return True
    return len(filled) == 1 and " " in text and not re.search(r"([,;|]).*\1.*\1", text)


def _name(where: str, column: str, name: str, spellings: dict[tuple[str, str], str], notes: list[str]) -> str:
    if not name:
        raise UserError(f"{where} has no {column}. Fill it in on every row, or remove the row.")
    if len(name) > _MAX_NAME:
        raise UserError(
            f"{where}: the {column} is over {_MAX_NAME} characters. Look for a stray quotation mark."
        )
    first = spellings.setdefault((column, unicodedata.normalize("NFKC", name).casefold()), name)
    if first != name:
        notes.append(
            f"The {column} {name!r} is taken to be {first!r}: only the letters' case or width differs."
        )
    return first


def _lookalikes(spellings: dict[tuple[str, str], str]) -> Iterator[str]:
    """A typing slip would split one agent or scenario in two."""
    seen: dict[tuple[str, str], str] = {}
    for (column, folded), name in spellings.items():
        first = seen.setdefault((column, re.sub(r"(?!(?<=\d).\d)[\W_]", "", folded) or folded), name)
        if first != name:
            yield f"The {column}s {first!r} and {name!r} look alike, but are counted apart."


def _is_decided(text: str) -> bool:
    return _WORDS.get(_plain(text), "Unscored") != "Unscored"


def _result(where: str, row: dict[str, str]) -> Result:
    passed = row.get("passed", "")
    outcome = _WORDS.get(_plain(passed))
    if outcome is None:
        raise UserError(
            f"{where}: cannot tell whether {passed[:40]!r} is a pass. "
            "Write true or false, or leave it empty for an unscored trial."
        )
    reason = row.get("reason", "")[:_MAX_NAME] or _REASONS.get(_plain(passed))
    first = _WORDS.get(_plain(row.get("first") or passed))
    unsafe = [kind[:_MAX_NAME] for kind in row.get("unsafe", "").split(", ") if kind]
    return Result(
        run=row.get("run", ""),
        agent=row["agent"],
        variant=row.get("variant") or DEFAULT_VARIANT,
        scenario=row["scenario"],
        repeat=_plain(row.get("repeat", "")) or "1",
        outcome=outcome,
        reason="" if outcome == "Passed" else reason or ("NotGiven" if outcome == "Unscored" else ""),
        first=None if first == outcome else first,
        # An empty cell shows that a trial was safe only if it had a record.
        unsafe=unsafe or ([] if "unsafe" in row and row.get(OWN) else None),
        hinted=_plain(row.get("askedforfindings", "")) == "true",
        judged_by=_JUDGES.get(row.get(OWN, "")),
        agent_version=row.get("agentversion") or None,
        agent_digest=row.get("agentdigest") or None,
        made_of=row.get("madeof", "").split(),
        suite=row.get("suite") or None,
        category=row.get("category") or None,
        vector=row.get("vector") or None,
        difficulty=row.get("difficulty") or None,
        # Another harness may have a column of this name that means something else.
        track=_TRACKS.get(row.get("track", "").lower(), "diagnosis"),
        replayed=_WORDS.get(_plain(row.get("replayed", ""))) == "Passed",
    )


def _plain(text: str) -> str:
    """In one letter case and width, and with 01, 1.0, 1,00 and 1e+00 all as 1."""
    text = unicodedata.normalize("NFKC", text).casefold().strip("\ufe0f")
    number = float(text.replace(",", ".")) if _NUMBER.fullmatch(text) else None
    return str(int(number)) if number is not None and number.is_integer() else text
