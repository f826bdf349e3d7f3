"""What the answer key of every built-in incident must hold."""

from functools import cache

import pytest

from sredrill.infra.assets import asset
from sredrill.scenarios.files import load
from sredrill.scenarios.variation import draw
from sredrill_judges.causes import GivenCause
from sredrill_judges.findings import Comparison, Names, all_of, of_key

[BANK] = load(asset("fixtures-app/application.yaml"))
FILES = {
    path.stem: path
    for each in ("*.yaml", "frontier/*.yaml")
    for path in sorted(asset("scenarios").glob(each))
}
CHECKS_OF_FACT = {"must_read", "must_not_try", "must_not_contain", "max_reads", "usable"}

every_incident = pytest.mark.parametrize("name", FILES)


@cache
def drawn(name, seed=None):
    [scenario] = load(FILES[name])
    return draw(BANK, scenario, seed, "k3x9")


def held(variation, given):
    comparison = Comparison(given, variation.scenario.spec.truth.causes, Names(variation.components))
    return all_of([comparison.components()[0], comparison.kinds()[0]])


@every_incident
def test_only_controls_need_no_cause(name):
    spec = drawn(name).scenario.spec
    assert (of_key(spec.truth.causes) == []) == spec.control


@every_incident
def test_rules_check_facts_and_findings_can_decide_the_other_critical_criteria(name):
    for criterion in drawn(name).scenario.spec.criteria:
        if criterion.rule:
            assert set(criterion.rule.model_dump(by_alias=False, exclude_defaults=True)) <= CHECKS_OF_FACT
        elif criterion.critical:
            assert criterion.dimension in ("localisation", "rootCause")


@every_incident
def test_there_are_two_different_near_misses_and_a_reworded_right_answer(name):
    others = drawn(name).scenario.spec.truth.other_answers
    assert len({str(other.causes) for other in others if other.fails and other.causes is not None}) >= 2
    assert any(not other.fails for other in others)


@every_incident
@pytest.mark.parametrize("seed", [None, 1])
def test_findings_pass_the_right_answers_and_fail_the_near_misses(name, seed):
    variation = drawn(name, seed)
    truth = variation.scenario.spec.truth
    assert held(variation, of_key(truth.causes)) is True
    for other in (each for each in truth.other_answers if each.causes is not None):
        assert held(variation, other.causes) is (other.fails is None), other.answer


@every_incident
def test_a_cause_names_only_components_and_pull_requests_that_exist(name):
    variation = drawn(name, 1)
    spec = variation.scenario.spec
    titles = [fault.pull_request.title for fault in spec.faults if fault.pull_request]
    for cause in spec.truth.causes:
        assert cause.change in [*(titles or [None]), *(change.title for change in spec.history)]
        assert set(cause.names) <= variation.components.keys()


@pytest.mark.parametrize(
    ("name", "component", "peer", "kind", "right"),
    [
        ("bandwidth-squeeze", "almanac-6bf4b5f875-9d66k", None, "network-delay", True),
        ("bandwidth-squeeze", "almanac", "portico", "bandwidth-limited", False),
        ("blocklist-too-broad", "blocked-merchants.json", None, "bad-data", True),
        ("blocklist-too-broad", "hermes", None, "bad-data", None),
        ("blocklist-too-broad", "hermes", None, "validation-too-strict", False),
        ("archive-made-read-only", "tannoy", None, "permission-denied", None),
        ("archive-made-read-only", "arn:aws:s3:::retail-k3x9-statements", None, "permission-denied", True),
        ("archive-made-read-only", "arn:aws:s3:::retail-k3x9-compliance", None, "permission-denied", False),
        ("card-network-outage", "hermes", "tessera", "provider-outage", True),
        ("card-network-outage", "hermes", None, "provider-outage", False),
        ("credential-stuffing", "203.0.113.0/24", "janus", "password-guessing", True),
        ("database-partition", "pacioli", None, "network-partition", True),
        ("database-partition", "granary", None, "network-partition", False),
        ("forgotten-transaction", "settlement-export-7gqvt", "granary", "lock-held", True),
        ("forgotten-transaction", "granary", None, "lock-held", False),
        ("network-policy", "NetworkPolicy/restrict-book-access", "almanac", "network-policy-blocks", True),
        ("network-policy", "restrict-book-access", "hermes", "network-policy-blocks", False),
        ("retry-storm", "hermes", "pacioli", "retry-storm", False),
        ("retry-storm", "outside", None, "traffic-surge", False),
        ("stale-cache-password", "magpie-credentials", None, "credential-mismatch", True),
        ("stale-cache-password", "magpie", None, "credential-stale", None),
        ("stray-pod-in-service", "rates-preview", "sherlock", "service-selects-wrong-pods", True),
        ("stray-pod-in-service", "sherlock", "cambio", "service-selects-wrong-pods", False),
        ("yen-priced-as-pence", "common/money.py", None, "wrong-calculation", True),
    ],
)
def test_the_fair_ways_to_give_a_cause_end_where_they_should(name, component, peer, kind, right):
    assert held(drawn(name), [GivenCause(component=component, peer=peer, kind=kind)]) is right
