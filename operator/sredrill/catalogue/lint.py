"""Checks resource files together, and each scenario on many seeds."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path

from sredrill.api.application import Application
from sredrill.api.panel import JudgePanel, JudgePanelSpec
from sredrill.api.question import asks_advice
from sredrill.api.scenario import DIFFICULTY, Scenario
from sredrill.catalogue import chart, checks, files, running
from sredrill.catalogue.checks import Gateway
from sredrill.catalogue.files import Document, Problem
from sredrill.catalogue.findings import Findings, Location, RenderError
from sredrill.catalogue.source import source_files
from sredrill.catalogue.variation import Variation, draw
from sredrill.errors import UserError, unknown

_DIFFICULTIES = ("easy", "medium", "hard")
_SUFFIX = "k7m2x"


def _once(findings: Iterable[tuple[int | None, Findings]]) -> Findings:
    """What one seed shows, most do, so a place is reported for the first alone."""
    seen: set[Location] = set()
    for seed, found in findings:
        new = [(at, message) for at, message in found if at not in seen]
        seen.update(at for at, _ in new)
        yield from ((at, message if seed is None else f"{message} (seed {seed})") for at, message in new)


def _helm_values(application: Application, variation: Variation) -> Findings:
    spec, known = variation.scenario.spec, chart.value_names(application.spec)
    if known is None:
        return
    given: dict[Location, Iterable[str]] = {("values",): spec.values}
    given |= {
        ("faults", i, "helm", "values"): fault.helm.values
        for i, fault in enumerate(spec.faults)
        if fault.helm
    }
    for at, keys in given.items():
        yield from (((*at, key), unknown("Helm value", key, known)) for key in keys if key not in known)


def _scenario(
    scenario: Scenario,
    application: Application,
    seed: int | None,
    gateway: Gateway,
    dimensions: Sequence[str],
) -> Findings:
    try:
        variation = draw(application, scenario, seed, _SUFFIX)
        yield from running.objections(application.spec, scenario.spec)
        yield from _helm_values(application, variation)
        yield from checks.check(variation, gateway, dimensions)
    except RenderError as error:
        yield error.finding
    except UserError as error:
        yield ("application",), str(error)


def _application(application: Application, scenario: Scenario, seed: int | None) -> Findings:
    yield from chart.problems(application)
    try:
        variation = draw(application, scenario, seed, _SUFFIX)
    except UserError:
        return  # reported with the scenario
    try:
        spec, source = variation.application({}), source_files(variation)
    except RenderError as error:
        yield error.finding
        return
    except UserError as error:
        yield ("source", "path"), str(error)
        return
    for index, request in enumerate(spec.source.harmless_changes if spec.source else []):
        yield from checks.pull_request(variation, request, dict(source), ("source", "harmlessChanges", index))
    for names in spec.aws.names().values() if spec.aws else ():
        for name in names:
            if not name.startswith(variation.namespace):
                yield ("aws",), f"The name {name!r} must begin with ${{namespace}}."


def _duplicates(documents: Sequence[Document], builtin: Mapping[str, Scenario]) -> Iterator[Problem]:
    names: dict[tuple[type, str], Document] = {}
    canaries = {scenario.spec.canary: name for name, scenario in builtin.items()}
    for document in documents:
        resource = document.resource
        if (first := names.setdefault((type(resource), resource.name), document)) is not document:
            yield document.problem(("metadata", "name"), f"{first.path} has this name already.")
        if not isinstance(resource, Scenario):
            continue
        if resource.name in builtin and resource.spec.canary != builtin[resource.name].spec.canary:
            yield document.problem(
                ("metadata", "name"), "A built-in scenario has this name, and would be replaced."
            )
        if (owner := canaries.setdefault(resource.spec.canary, resource.name)) != resource.name:
            yield document.problem(("spec", "canary"), f"{owner!r} has this canary. Change a few characters.")


def lint(paths: Sequence[Path], seeds: int, gateway: Gateway) -> tuple[int, list[Problem]]:
    """Returns how many scenarios there were, and what is wrong. Each is checked undisguised too."""
    found = {file.resolve(): file for path in paths for file in files.find(path)}
    if not found:
        raise UserError(f"There is no YAML or JSON file in {', '.join(map(str, paths))}.")
    results = [files.read(file) for file in found.values()]
    documents = [document for each, _ in results for document in each]
    problems = [problem for _, each in results for problem in each]
    try:
        builtin = files.builtin_scenarios()
    except UserError:  # one is being edited, and is reported when it is linted
        builtin = {}
    problems += _duplicates(documents, builtin)

    resources = [document.resource for document in documents]
    own = {each.name: each for each in resources if isinstance(each, Application)}
    scenarios = [each for each in resources if isinstance(each, Scenario)]
    needs_builtin = any(scenario.spec.application not in own for scenario in scenarios)
    applications = (files.builtin_applications() if needs_builtin else {}) | own
    panels = [JudgePanelSpec(), *(each.spec for each in resources if isinstance(each, JudgePanel))]
    users = {scenario.spec.application: scenario for scenario in scenarios if scenario.spec.needs_sandbox}
    draws = [None, *range(1, seeds + 1)]

    for document in documents:
        findings: Iterable[tuple[Location, str]] = ()
        resource = document.resource
        if isinstance(resource, Scenario):
            if (difficulty := resource.metadata.labels.get(DIFFICULTY)) not in (None, *_DIFFICULTIES):
                message = f"{difficulty!r} is not one of {', '.join(_DIFFICULTIES)}."
                problems.append(document.problem(("metadata", "labels", DIFFICULTY), message))
            advice = asks_advice(resource.spec.question)
            dimensions = [name for panel in panels for name in panel.rubric_for(advice=advice).weights]
            if not resource.spec.needs_sandbox:
                findings = checks.check_question(resource, gateway, dimensions)
            elif application := applications.get(resource.spec.application):
                findings = _once((n, _scenario(resource, application, n, gateway, dimensions)) for n in draws)
            else:
                message = unknown("application", resource.spec.application, applications)
                findings = [(("application",), f"{message} Lint your own together with its file.")]
        elif isinstance(resource, Application) and resource.name in users:
            findings = _once((seed, _application(resource, users[resource.name], seed)) for seed in draws)
        problems += [document.problem(("spec", *at), message) for at, message in findings]
    return len(scenarios), sorted(problems)
