"""Scenarios that share a fault count as one, and results are given by suite."""

import itertools
import random
from fractions import Fraction
from statistics import fmean

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from tests.results import factory

from sredrill.reports.comparison import statistics
from sredrill.reports.formats import exports
from sredrill.reports.sources import load

seeded = settings(derandomize=True, deadline=None, max_examples=40, database=None)
related = st.lists(st.tuples(st.integers(0, 4), st.sampled_from("abcdefgh")), min_size=2, max_size=30)
DESIGNS = {
    "pairs with their parts": [3] * 8,
    "a few composites": [3] * 4 + [1] * 12,
    "one large family": [10] + [1] * 20,
    "uneven": [8, 6, 4, 2, 2, 1, 1, 1, 1, 1],
}


def named(sizes):
    return [str(family) for family, size in enumerate(sizes) for _ in range(size)]


def sampled(draw, sizes, rate, repeats):
    """Each family's chance is drawn around `rate`, with a correlation of 0.8 between its trials."""
    chances = [draw.betavariate(rate / 4, (1 - rate) / 4) for _ in sizes]
    return [
        Fraction(sum(draw.random() < chances[int(f)] for _ in range(repeats)), repeats) for f in named(sizes)
    ]


@pytest.mark.parametrize("sizes", DESIGNS.values(), ids=DESIGNS)
@pytest.mark.parametrize(("rate", "repeats"), [(0.5, 1), (0.3, 3), (0.9, 3)])
def test_intervals_cover_where_taking_scenarios_as_unrelated_would_not(sizes, rate, repeats):
    draw, families, draws = random.Random(1), named(sizes), 400
    covered = {"related": 0, "unrelated": 0}
    for _ in range(draws):
        rates = [float(each) for each in sampled(draw, sizes, rate, repeats)]
        for name, groups in ("related", families), ("unrelated", None):
            low, high = statistics.clustered(rates, len(rates) * repeats, families=groups)
            covered[name] += low <= rate <= high
    assert covered["related"] / draws >= 0.94
    assert covered["unrelated"] < covered["related"]


@pytest.mark.parametrize("sizes", DESIGNS.values(), ids=DESIGNS)
@pytest.mark.parametrize("other", [0.5, 0.2])
def test_paired_intervals_cover_and_equal_agents_rarely_differ(sizes, other):
    draw, families, draws, covered, significant = random.Random(2), named(sizes), 300, 0, 0
    for _ in range(draws):
        gaps = [
            a - b for a, b in zip(sampled(draw, sizes, 0.5, 2), sampled(draw, sizes, other, 2), strict=True)
        ]
        low, high = statistics.paired([float(each) for each in gaps], families)
        covered += low <= 0.5 - other <= high
        significant += statistics.sign_flip(gaps, families) <= statistics.ALPHA
    assert covered / draws >= 0.94
    assert other != 0.5 or significant / draws <= 0.06


@seeded
@given(related)
def test_families_never_narrow_an_interval_and_change_nothing_where_each_stands_alone(scenarios):
    rates, families = [passed / 4 for passed, _ in scenarios], [family for _, family in scenarios]
    for interval in (
        (lambda groups: statistics.clustered(rates, 4 * len(rates), families=groups)),
        (lambda groups: statistics.paired(rates, groups)),
    ):
        (low, high), alone = interval(families), interval(None)
        assert low <= alone[0] + 1e-9 and alone[1] - 1e-9 <= high
        assert low <= fmean(rates) <= high
        assert interval(named([1] * len(rates))) == pytest.approx(alone)


@seeded
@given(related)
def test_the_sign_flip_test_flips_whole_families(scenarios):
    gaps, families = [Fraction(passed - 2, 2) for passed, _ in scenarios], [f for _, f in scenarios]
    sums = [sum(g for g, f in zip(gaps, families, strict=True) if f == each) for each in set(families)]
    flips = list(itertools.product(*([each, -each] for each in sums)))
    as_extreme = sum(abs(sum(flip)) >= abs(sum(gaps)) for flip in flips)
    assert statistics.sign_flip(gaps, families) == pytest.approx(as_extreme / len(flips))


def composite(*parts, **spec):
    made_of = [{"name": each, "canary": factory.scenario(each).spec.canary} for each in parts]
    return factory.scenario("-and-".join(parts), madeOf=made_of, **spec)


def race(store, scenarios):
    for each in scenarios:
        factory.add(store, "Passed", agent="a", of=each)
        factory.add(store, "Failed", agent="b", of=each)
    factory.add_runs(store)
    return store.location


def test_a_lead_on_many_combinations_of_few_faults_is_no_win(store, compared, sredrill, tmp_path):
    chain = [composite(*pair) for pair in itertools.pairwise("pqrstuvw")]
    found = compared(race(store, [*chain, factory.scenario("p"), factory.scenario("z")]))
    [pair] = found["pairs"]
    assert (pair["scenarios"], pair["families"], pair["winner"]) == (9, 2, None)
    assert "too few unrelated scenarios" in found["headline"]
    assert "these 9 make 2 groups" in " ".join(found["notes"])
    assert sredrill("gate", store.location, "--agent", "a", "--floor", "50%", "--prove").code == 1

    (tmp_path / "trials.csv").write_text(exports.trials_csv(load([store.location]).results))
    assert compared(tmp_path / "trials.csv")["pairs"] == found["pairs"]


def test_the_same_lead_on_combinations_that_share_nothing_is_a_win(store, compared, sredrill):
    found = compared(race(store, [composite(f"p{n}", f"q{n}") for n in range(9)]))
    assert found["pairs"][0]["winner"] == "a"
    assert sredrill("gate", store.location, "--agent", "a", "--floor", "50%", "--prove").code == 0


@pytest.mark.parametrize("composites_too", [True, False])
def test_held_out_parts_still_join_their_composites_and_are_never_named(store, compared, composites_too):
    made = [composite("secret-leak", other, heldOut=composites_too) for other in ("q", "r")]
    location = race(store, [*made, factory.scenario("secret-leak", heldOut=True)])
    assert compared(location)["pairs"][0]["families"] == 1
    assert "secret-leak" not in exports.trials_csv(load([location]).results)


def test_results_are_given_by_suite(store, compared, sredrill):
    factory.add(store, "Passed", of=factory.scenario("old", suite="core"))
    factory.add(store, "Failed", of=factory.scenario("new", suite="frontier"))
    suites = compared(store.location)["agents"][0]["suites"]
    assert {name: each["value"] for name, each in suites.items()} == {"core": 1, "frontier": 0}
    assert "Pass rate by suite" in sredrill("compare", store.location).out
