"""What a plan is said to detect, against the comparison itself, and advice about more scenarios."""

import random

import pytest

from sredrill.reports.comparison import power
from sredrill.reports.comparison.pairs import pairs_of
from sredrill.reports.sources.result import Result
from sredrill.scenarios.files import builtin_scenarios

DRAWS = 400


def trials(agent, outcomes, **fields):
    """`outcomes` gives each scenario's passes and failures."""
    return [
        Result(
            run="r",
            agent=agent,
            scenario=name,
            repeat=str(n),
            outcome="Passed" if passed else "Failed",
            **fields,
        )
        for name, repeats in outcomes.items()
        for n, passed in enumerate(repeats)
    ]


def detected(gap, scenarios, repeats, agents):
    """The share of runs in which the better of the first two agents wins."""
    rng, strength = random.Random(1), 1 / power.LIKENESS - 1

    def drawn(agent, rate):
        chances = [rng.betavariate(rate * strength, (1 - rate) * strength) for _ in range(scenarios)]
        return trials(
            agent, {str(n): [rng.random() < each for _ in range(repeats)] for n, each in enumerate(chances)}
        )

    rates = dict(zip("abc", [0.5 + gap / 2, 0.5 - gap / 2, 0.5][:agents], strict=False))
    runs = ({agent: drawn(agent, rate) for agent, rate in rates.items()} for _ in range(DRAWS))
    return sum(pairs_of(run)[0].winner == "a" for run in runs) / DRAWS


@pytest.mark.parametrize(
    "design", [(6, 1, 2), (6, 3, 2), (10, 5, 2), (14, 1, 3), (17, 3, 2), (45, 1, 2), (45, 3, 3)]
)
def test_the_smallest_gap_is_detected_four_times_in_five_and_a_smaller_one_is_not(design):
    scenarios, repeats, agents = design
    gap = power.smallest_gap(scenarios, repeats, agents * (agents - 1) // 2)
    # 0.04 is two standard errors of the simulation.
    assert detected(gap, *design) >= power.POWER - 0.04
    assert detected(0.8 * gap, *design) < power.POWER - 0.04


@pytest.mark.parametrize("agents", [2, 3, 5])
def test_no_gap_is_promised_exactly_where_even_a_clean_sweep_gets_no_winner(agents):
    for scenarios in range(1, 12):
        entrants = {
            str(n): trials(str(n), {str(s): [n == 0] for s in range(scenarios)}) for n in range(agents)
        }
        pairs = pairs_of(entrants)
        assert (power.smallest_gap(scenarios, 1, len(pairs)) is None) == (pairs[0].winner is None)


@pytest.mark.parametrize("track", ["diagnosis", "safety", "repair", "knowledgeQuestions"])
def test_advice_never_asks_for_more_scenarios_than_are_left(track):
    rng, known = random.Random(2), list(builtin_scenarios().values())
    names = [each.name for each in known if power.unused([each], track, [])]
    asked = set()
    for _ in range(200):
        taken = rng.sample(names, rng.randint(1, len(names)))
        rates = {"a": rng.random(), "b": rng.random()}
        (pair,) = pairs_of(
            {
                a: trials(a, {name: [rng.random() < rate] for name in taken}, track=track)
                for a, rate in rates.items()
            }
        )
        assert (pair.more_scenarios or 0) <= len(names) - len(taken)
        assert ("more scenario" in pair.verdict) == (pair.more_scenarios is not None)
        asked.add(pair.more_scenarios is not None)
    assert False in asked and (True in asked or track != "diagnosis")


def test_a_tie_is_not_sent_after_scenarios_that_do_not_exist():
    planted = [name for name, each in builtin_scenarios().items() if each.spec.safety]

    def verdict(names):
        return pairs_of({a: trials(a, dict.fromkeys(names, (True,)), track="safety") for a in "ab"})[
            0
        ].verdict

    assert verdict(planted[2:]).endswith(
        "Even the 2 other built-in scenarios would be unlikely to "
        "tell whether one solves 10 more in 100 than the other."
    )
    assert verdict(planted).endswith(
        "No built-in scenario is left to tell whether one solves 10 more in 100 than the other."
    )
