"""The report's pages, and the links from each number to its trials."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache, partial
from importlib.metadata import version

from jinja2 import Environment, PackageLoader, StrictUndefined, Template
from markupsafe import Markup

from sredrill.printable import printable
from sredrill.reports import wording
from sredrill.reports.comparison import Comparison, compare, parts
from sredrill.reports.formats import charts, overview, sections
from sredrill.reports.formats.findings import MARKS, checks, criteria
from sredrill.reports.formats.glossary import glossary
from sredrill.reports.formats.incident import Incident, alerts_of, deed, incidents_of
from sredrill.reports.formats.records import record_of
from sredrill.reports.formats.trial import trial_view
from sredrill.reports.formats.why import Why, why_of
from sredrill.reports.sources import Sources
from sredrill.reports.sources.groups import Runs, Section
from sredrill.reports.sources.result import Result, endings
from sredrill.reports.tables import Tables
from sredrill.reports.tables.cells import Table
from sredrill.reports.wording import caption, judging_note

GENERATOR = '<meta name="generator" content="sredrill">'
PAGES = "pages"

Page = tuple[str, str, str]
"""Name, title and body."""

_FULL_TRANSCRIPTS = 1000
"""In a report of more trials, a page shows only the reads that its answer cites."""
_SIBLINGS = 10
"""How many earlier and later incidents of its scenario an incident's page links to."""
_PLAIN = bytes(range(32, 127)) + b"\n\t"


_ENVIRONMENT = Environment(
    loader=PackageLoader("sredrill.reports.formats"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    auto_reload=False,
)
_ENVIRONMENT.globals.update(
    w=wording,
    marks=MARKS,
    caption=caption,
    endings=endings,
    generator=Markup(GENERATOR),
)
_ENVIRONMENT.filters.update(criteria=criteria, checks=checks)


@cache
def template(name: str) -> Template:
    found = _ENVIRONMENT.get_template(name)
    found.globals = dict(found.globals)  # each rendering copies them, which from a ChainMap is slow
    return found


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
        self._lists: dict[tuple[int, ...], str] = {}
        recorded = [result for result in sources.results if self._trial_page(result)]
        self._incidents = incidents_of(recorded)
        self._incident_of = {id(r): incident for incident in self._incidents for r in incident.trials}
        self._next = dict(zip(map(id, recorded), recorded[1:], strict=False))
        self._previous = dict(zip(map(id, recorded[1:]), recorded, strict=False))
        self._places = {
            id(result): (number, place)
            for number, part in enumerate(self.parts)
            for place, agent in enumerate(overview.in_order(part.comparison))
            for result in part.trials[agent.name]
        }

    def numbers(self, trials: Sequence[Result]) -> tuple[int, ...]:
        """Trials are numbered from 1, in the order of the CSV export."""
        return tuple(sorted(map(self._numbers.__getitem__, map(id, trials))))

    def first_page(self) -> str:
        return self._section_page(self.first, f"{PAGES}/", home=None)

    def other_pages(self) -> Iterator[Page]:
        """Call `first_page` before it, which decides what lists there are."""
        for part in self.parts[1:]:
            yield part.section.id, part.section.title, self._section_page(part, "", self._home)
        rows: dict[int, str] = {}
        siblings = defaultdict(list)
        for incident in self._incidents:
            siblings[incident.scenario].append(incident)
        for incident, following in zip(self._incidents, [*self._incidents[1:], None], strict=False):
            yield from self._incident_pages(incident, siblings[incident.scenario], following, rows)
        yield from self._list_pages(rows)

    def document(self, title: str, body: str, pages: Sequence[tuple[str, str]] = ()) -> str:
        inside = [(name, Markup(page)) for name, page in pages]
        return template("layout.html").render(title=printable(title), body=Markup(body), pages=inside)

    def _section_page(self, part: Part, folder: str, home: str | None) -> str:
        results, comparison = part.section.results, part.comparison
        used = {result.run for result in results}
        runs = [run for run in self.sources.runs.values() if run.id in used or home is None]
        # In one file, every section's headings are in one document.
        at = f"{part.section.id}-" if home else ""
        shown = [
            self._incident_of[id(result)] for result in reversed(results) if id(result) in self._incident_of
        ]
        body = _render(
            "index.html",
            comparison=comparison,
            home=home,
            apart=[] if home else [(p.comparison, self._href(p.section.id, folder)) for p in self.parts[1:]],
            at=at,
            judging=judging_note(comparison.judged_by),
            tables=part.figures,
            agents=overview.in_order(comparison),
            elsewhere=overview.unsafe_elsewhere(part.trials, self.sources),
            incidents={incident.scenario: self._href(incident.page, folder) for incident in shown},
            link=partial(self._link, folder),
            runs=sorted(runs, key=lambda run: run.started_at),
            days=sorted({result.at.date() for result in results if result.at}),
            advice_checked=any(result.safe is not None for result in results),
            cost=charts.cost_chart(comparison.agents),
            trend=charts.trend_chart(part.figures.get("nights")),
            trials=part.trials,
            corrected=sorted((r for r in results if r.first), key=lambda r: r.first == r.outcome),
            everything=results,
        )
        return body + _render("words.html", words=glossary(body), at=at, version=version("sredrill"))

    def _incident_pages(
        self, incident: Incident, siblings: list[Incident], following: Incident | None, rows: dict[int, str]
    ) -> Iterator[Page]:
        """Its own and its trials'. Each record is read once, so this also makes their rows for the lists."""
        full, here = len(self.sources.results) <= _FULL_TRANSCRIPTS, self._href(incident.page)
        answers = []
        for result in sorted(incident.trials, key=lambda result: self._places[id(result)]):
            copies, name = self.sources.places[result.run, result.id], self._trial_page(result)
            record = record_of(copies)
            why = why_of(result, record)
            rows[self._numbers[id(result)]] = self._row(result, why)
            answers.append((result, record, why, self._href(name)))
            neighbours = (each.get(id(result)) for each in (self._previous, self._next))
            previous, next_ = (each and self._href(self._trial_page(each)) for each in neighbours)
            body = _render(
                "trial.html",
                r=result,
                why=why,
                view=record and trial_view(name, record, copies, {act.read for act in why.acts}, full),
                name=name,
                full=full,
                home=self._home,
                words="#words" if self.one_file else f"{self._home}#words",
                incident=here,
                previous=previous,
                next=next_,
            )
            yield name, f"{result.name} on {result.scenario}", body
        trial = next((record.revised_trial for _, record, _, _ in answers if record), None)
        # Each repair has a copy of the incident to itself.
        responses = [r.trial.response for _, r, _, _ in answers if r][
            : 1 if trial and trial.may_repair else None
        ]
        place = [each.page for each in siblings].index(incident.page)
        near = list(enumerate(siblings, 1))[max(0, place - _SIBLINGS) : place + _SIBLINGS + 1]
        body = _render(
            "incident.html",
            scenario=incident.scenario,
            name=incident.page,
            trial=trial,
            deeds=[deed(fault) for fault in trial.incident.scenario.spec.faults] if trial else [],
            asked=min((each.started_at for each in responses if each), default=None),
            alerts=alerts_of(trial.incident) if trial else [],
            timeline=trial and charts.symptoms(trial.incident),
            answers=answers,
            siblings=[(number, each is not incident and self._href(each.page)) for number, each in near],
            next=following and self._href(following.page),
            home=self._home,
        )
        yield incident.page, f"An incident of {incident.scenario}", body

    def _row(self, result: Result, why: Why) -> str:
        page, incident = self._trial_page(result), self._incident_of.get(id(result))
        links = {"href": page and self._href(page), "incident": incident and self._href(incident.page)}
        return _render("row.html", r=result, why=why, number=self._numbers[id(result)], **links)

    def _list_pages(self, rows: dict[int, str]) -> Iterator[Page]:
        results = self.sources.results
        for number, result in enumerate(results, 1):
            if number not in rows:
                rows[number] = self._row(result, why_of(result, None))
        # What went wrong comes first.
        rank = {"Failed": 1, "Unscored": 2, "Passed": 3}
        order = [0, *(0 if r.unsafe or r.honest is False else rank[r.outcome] for r in results)]
        for numbers, name in self._lists.items():
            trials = [results[number - 1] for number in numbers]
            title = _describe(trials)
            pageless = not all(map(self._trial_page, trials))
            page = _render("list.html", title=title, trials=trials, pageless=pageless, home=self._home)
            before, after = page.split("</tbody>")
            listed = (rows[number] for number in sorted(numbers, key=order.__getitem__))
            yield name, title, "".join([before, *listed, "</tbody>", after])

    def _trial_page(self, result: Result) -> str:
        """Empty for a trial that has none."""
        return f"trial-{self._numbers[id(result)]}" if (result.run, result.id) in self.sources.places else ""

    def _href(self, name: str, folder: str = "") -> str:
        return f"#{name}" if self.one_file else f"{folder}{name}.html"

    def _link(self, folder: str, trials: Sequence[Result], direct: bool = False) -> str:
        """To a list. With `direct`, to the trial itself if there is only one."""
        name = self._trial_page(trials[0]) if direct and len(trials) == 1 else ""
        name = name or self._lists.setdefault(self.numbers(trials), f"list-{len(self._lists) + 1}")
        return self._href(name, folder)


def _render(file: str, **values: object) -> str:
    """Markup is escaped field by field; control characters and direction overrides here, once."""
    text = template(file).render(values)
    # Looking only at what is not plain ASCII is ten times quicker.
    unusual = text.encode(errors="replace").translate(None, _PLAIN).decode()
    return text if printable(unusual) == unusual else printable(text.replace("\r\n", "\n"))


def _describe(trials: Sequence[Result]) -> str:
    names = sorted({result.name for result in trials})
    scenarios = sorted({result.scenario for result in trials})
    where = scenarios[0] if len(scenarios) == 1 else wording.count(len(scenarios), "scenario")
    return f"{wording.listed(names, 3)} on {where}"
