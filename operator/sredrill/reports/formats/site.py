"""The report's pages, and the links from each number to its trials."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from importlib.metadata import version

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from sredrill.printable import printable
from sredrill.reports import wording
from sredrill.reports.comparison import Comparison, compare, parts
from sredrill.reports.formats import charts, sections
from sredrill.reports.formats.trial import trial_view
from sredrill.reports.sources import Sources
from sredrill.reports.sources.groups import Runs, Section
from sredrill.reports.sources.result import Result, endings
from sredrill.reports.tables import Tables
from sredrill.reports.tables.cells import Table
from sredrill.reports.wording import caption, judging_note
from sredrill_judges.agreement import is_split

GENERATOR = '<meta name="generator" content="sredrill">'
PAGES = "pages"

Page = tuple[str, str, str]
"""Name, title and body."""

_FULL_TRANSCRIPTS = 1000
"""In a report of more trials, a page shows only the reads that its answer cites."""


_ENVIRONMENT = Environment(
    loader=PackageLoader("sredrill.reports.formats"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    auto_reload=False,
)
_ENVIRONMENT.globals.update(
    w=wording, caption=caption, is_split=is_split, endings=endings, generator=Markup(GENERATOR)
)
template = _ENVIRONMENT.get_template


@dataclass(frozen=True)
class Part:
    """One section's trials and figures."""

    section: Section
    comparison: Comparison
    trials: dict[str, list[Result]]
    figures: dict[str, Table]


def _part(section: Section, comparison: Comparison, runs: Runs) -> Part:
    tables = Tables(section, comparison, runs)
    figures = [*tables.all(), *sections.tables(section.results, comparison, tables)]
    return Part(section, comparison, tables.trials, {table.id: table for table in figures})


class Site:
    def __init__(self, sources: Sources, *, one_file: bool = False) -> None:
        comparison = compare(sources)
        self.sources, self.comparison, self.one_file = sources, comparison, one_file
        self.parts = [_part(section, each, sources.runs) for section, each in parts(sources, comparison)]
        self.first = self.parts[0]
        self._home = "#top" if one_file else "../index.html"
        self._numbers = {id(result): number for number, result in enumerate(sources.results, 1)}
        self._lists: dict[tuple[int, ...], tuple[str, str]] = {}

    def numbers(self, trials: Sequence[Result]) -> tuple[int, ...]:
        """Trials are numbered from 1, in the order of the CSV export."""
        return tuple(sorted(self._numbers[id(result)] for result in trials))

    def first_page(self) -> str:
        return self._section_page(self.first, f"{PAGES}/", home=None)

    def _section_page(self, part: Part, folder: str, home: str | None) -> str:
        results, comparison = part.section.results, part.comparison
        used = {result.run for result in results}
        runs = [run for run in self.sources.runs.values() if run.id in used or home is None]
        return self._render(
            "index.html",
            comparison=comparison,
            home=home,
            apart=[] if home else [(p.comparison, self._href(p.section.id, folder)) for p in self.parts[1:]],
            # In one file, every section's headings are in one document.
            at=f"{part.section.id}-" if home else "",
            judging=judging_note(comparison.judged_by),
            tables=part.figures,
            link=partial(self._link, folder),
            runs=sorted(runs, key=lambda run: run.started_at),
            days=sorted({result.at.date() for result in results if result.at}),
            cost=charts.cost_chart(comparison.agents),
            trend=charts.trend_chart(part.figures.get("nights")),
            trials=part.trials,
            everything=results,
            version=version("sredrill"),
        )

    @property
    def large(self) -> bool:
        return len(self.sources.results) > _FULL_TRANSCRIPTS

    def trial_pages(self, results: Sequence[Result]) -> Iterator[Page]:
        shared = {"home": self._home, "full": not self.large}
        for result in results:
            if name := self._trial_page(result):
                view = trial_view(self.sources.places[result.run, result.id], not self.large)
                body = self._render("trial.html", r=result, view=view, name=name, **shared)
                yield name, f"{result.name} on {result.scenario}", body

    def other_pages(self) -> Iterator[Page]:
        """The other sections, and the lists that numbers link to. Call `first_page` before it."""
        home = self._home
        for part in self.parts[1:]:
            yield part.section.id, part.section.title, self._section_page(part, "", home)
        row = template("row.html")
        rows = [""]
        for number, result in enumerate(self.sources.results, 1):
            page = self._trial_page(result)
            rows.append(row.render(r=result, number=number, href=page and self._href(page, "")))
        for numbers, (name, title) in self._lists.items():
            trials = [self.sources.results[number - 1] for number in numbers]
            table = Markup("".join(rows[number] for number in numbers))
            yield name, title, self._render("list.html", title=title, trials=trials, rows=table, home=home)

    def document(self, title: str, body: str, pages: Sequence[tuple[str, str]] = ()) -> str:
        inside = [(name, Markup(page)) for name, page in pages]
        return template("layout.html").render(title=printable(title), body=Markup(body), pages=inside)

    def _render(self, file: str, **values: object) -> str:
        # Markup is escaped field by field; control characters and direction overrides here, once.
        return printable(template(file).render(values).replace("\r\n", "\n"))

    def _trial_page(self, result: Result) -> str | None:
        recorded = (result.run, result.id) in self.sources.places
        return f"trial-{self._numbers[id(result)]}" if recorded else None

    def _href(self, name: str, folder: str) -> str:
        return f"#{name}" if self.one_file else f"{folder}{name}.html"

    def _link(self, folder: str, trials: Sequence[Result]) -> str:
        name = self._trial_page(trials[0]) if len(trials) == 1 else None
        if name is None:
            numbers = self.numbers(trials)
            if numbers not in self._lists:
                self._lists[numbers] = f"list-{len(self._lists) + 1}", _describe(trials)
            name = self._lists[numbers][0]
        return self._href(name, folder)


def _describe(trials: Sequence[Result]) -> str:
    names = sorted({result.name for result in trials})
    scenarios = sorted({result.scenario for result in trials})
    where = scenarios[0] if len(scenarios) == 1 else wording.count(len(scenarios), "scenario")
    return f"{wording.listed(names, 3)} on {where}"
