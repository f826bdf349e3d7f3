"""Checks of an Application's chart that need no cluster."""

from functools import cache

import yaml

from sredrill.api.application import Application, ApplicationSpec
from sredrill.errors import UserError
from sredrill.scenarios import packages
from sredrill.scenarios.findings import Findings


def _is_here(spec: ApplicationSpec, field: str, place: str) -> bool:
    pulled = field == "chart" and spec.pull and spec.pull.repository
    return not (pulled or packages.is_remote(place))


@cache
def _keys(place: str) -> list[str]:
    chart = packages.folder(place)
    if not (chart / "Chart.yaml").is_file():
        raise UserError(f"There is no Chart.yaml in {place.removeprefix(packages.LOCAL)}.")
    try:
        values, about = (
            yaml.safe_load(path.read_bytes()) or {} if path.exists() else {}
            for path in (chart / "values.yaml", chart / "Chart.yaml")
        )
        subcharts = [each.get("alias", each["name"]) for each in about.get("dependencies") or []]
        return [*values.keys(), *subcharts, *(["global"] if subcharts else [])]
    except (yaml.YAMLError, AttributeError, KeyError, TypeError):
        raise UserError("The chart's values.yaml or Chart.yaml is malformed. `helm lint` says how.") from None


def value_names(spec: ApplicationSpec) -> list[str] | None:
    """The top-level Helm values. None if the chart cannot be read here."""
    if not (spec.chart and _is_here(spec, "chart", spec.chart)):
        return None
    try:
        return [*_keys(spec.chart), *spec.values]
    except UserError:
        return None  # reported with the Application


def problems(application: Application) -> Findings:
    for field, place in packages.places(application).items():
        try:
            if field == "source" or not _is_here(application.spec, field, place):
                continue
            if field == "chart":
                _keys(place)
            elif not packages.runbooks(place):
                yield (field,), "There is no Markdown file in it."
        except UserError as error:
            yield (field,), str(error)
