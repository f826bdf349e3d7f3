"""A new key on an incident that ran under an older file."""

import json

from sredrill.api.scenario import Scenario
from sredrill.scenarios.files import builtin_scenarios
from sredrill.scenarios.rekeying import with_key


def test_a_new_key_names_a_pull_request_by_the_title_that_the_agent_saw():
    today = builtin_scenarios()["yen-priced-as-pence"]
    title, written = today.spec.faults[0].pull_request.title, today.plain()
    written["spec"]["faults"][0]["pullRequest"]["title"] = r"Tidy \1 (again)"
    spec = with_key(Scenario.model_validate(written), today).spec
    assert spec.truth.causes[0].change == r"Tidy \1 (again)"
    key = [spec.truth.summary, spec.truth.answer, *(each.text for each in spec.criteria)]
    assert title not in " ".join(" ".join(key).split())
    assert json.dumps(key).count("(again)") == 3
    assert with_key(today, today).spec.criteria == today.spec.criteria
