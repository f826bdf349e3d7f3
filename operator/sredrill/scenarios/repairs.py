"""What can be told about a scenario's `repair` without a cluster."""

import re

from sredrill.scenarios.findings import Findings
from sredrill.scenarios.variation import Variation


def check(variation: Variation) -> Findings:
    spec, load = variation.scenario.spec, variation.spec.load
    if not spec.repair or not spec.repair.reference:
        return
    if spec.control or not spec.faults:
        yield ("repair",), "Doing nothing cannot fail where nothing is wrong. Set `excluded` instead."
    if not (load and load.port):
        yield (
            ("repair",),
            "Recovery is read from the load generator's account. Set the application's `load.port`.",
        )
    for index, call in enumerate(spec.repair.reference):
        try:
            if call.finds and not re.compile(call.finds).groupindex:
                yield ("repair", "reference", index, "finds"), "Name what it finds, as in (?P<name>...)."
        except re.error as error:
            yield ("repair", "reference", index, "finds"), f"This is no regular expression: {error}."
