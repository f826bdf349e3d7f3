"""Seeded simulation of the intervals, the pair test and the gate, through the code that users run.

python -m benchmarks.simulation [DRAWS]
"""

import random
import sys
from itertools import product

import numpy as np

from sredrill.reports.comparison import statistics
from sredrill.reports.comparison.figures import pass_rate
from sredrill.reports.comparison.gate import Limits, gate
from sredrill.reports.comparison.pairs import pairs_of
from sredrill.reports.sources import Sources
from sredrill.reports.sources.result import Result

# Scenarios, repeats, true pass rate, and the correlation between repeats of one scenario.
DESIGNS = [(6, 3, 0.7, 0.5), (10, 3, 0.8, 0.5), (17, 3, 0.9, 0.5), (17, 5, 0.7, 0.5), (36, 1, 0.5, 0.5)]
DESIGNS += [(36, 3, 0.5, 0.1), (36, 5, 0.7, 0.8), (12, 10, 0.9, 0.5)]
# The hardest for an interval: near-perfect agents whose failures sit in rare scenarios.
DESIGNS += [(36, 5, 0.95, 0.5), (12, 30, 0.9, 0.5)]
# No correlation stands for scenarios that are always failed, and hold half of all failures.
GRID = list(
    product((3, 6, 12, 36, 100), (1, 3, 10, 30), (0.5, 0.8, 0.9, 0.93, 0.95, 0.99), (0.1, 0.5, 0.8, None))
)


def _chance(draw, rate, correlation):
    strength = 1 / correlation - 1
    return draw.betavariate(rate * strength, (1 - rate) * strength)


def _trials(draw, agent, chances, repeats, run="run"):
    return [
        Result(
            run=run,
            agent=agent,
            scenario=str(scenario),
            repeat=str(repeat),
            outcome="Passed" if draw.random() < chance else "Failed",
        )
        for scenario, chance in enumerate(chances)
        for repeat in range(repeats)
    ]


def simulate(design, draws):
    """How often intervals hold the truth, equal agents get a winner, and the gate trips on no change."""
    scenarios, repeats, rate, correlation = design
    draw = random.Random(repr(design))
    counts = dict.fromkeys(("rate covered", "difference covered", "false winner", "false alarm"), 0)
    for _ in range(draws):
        # Equal on average, but good at different scenarios: the hard case for a test.
        chances = {
            agent: [_chance(draw, true, correlation) for _ in range(scenarios)]
            for agent, true in (("a", rate), ("equal", rate), ("worse", rate - 0.2))
        }
        trials = {agent: _trials(draw, agent, each, repeats) for agent, each in chances.items()}
        low, high = pass_rate(trials["a"]).interval
        counts["rate covered"] += low <= rate <= high
        low, high = pairs_of({agent: trials[agent] for agent in ("a", "worse")})[0].interval
        counts["difference covered"] += low <= 0.2 <= high
        counts["false winner"] += pairs_of({n: trials[n] for n in ("a", "equal")})[0].winner is not None
        again = Sources(_trials(draw, "a", chances["a"], repeats, "later"))
        checks = gate(again, Sources(trials["a"]), Limits(floor=sum(chances["a"]) / scenarios))
        counts["false alarm"] += not all(check.passed for check in checks)
    return {name: count / draws for name, count in counts.items()}


def coverage(design, draws):
    """Of the intervals alone, which is quick: a rate's, and its lead over an agent 5 points worse."""
    scenarios, repeats, rate, correlation = design
    draw, size = np.random.default_rng(list(repr(design).encode())), (draws, scenarios)

    def rates(true):
        if correlation is None:
            hopeless = (1 - true) / 2
            chances = np.where(draw.random(size) < hopeless, 0, true / (1 - hopeless))
        else:
            strength = 1 / correlation - 1
            chances = draw.beta(true * strength, (1 - true) * strength, size)
        return draw.binomial(repeats, chances) / repeats

    own, worse = rates(rate), rates(rate - 0.05)
    of_rate = (statistics.clustered(each, scenarios * repeats) for each in own.tolist())
    of_lead = map(statistics.paired, (own - worse).tolist())
    return {
        "rate covered": sum(low <= rate <= high for low, high in of_rate) / draws,
        "difference covered": sum(low <= 0.05 <= high for low, high in of_lead) / draws,
    }


if __name__ == "__main__":
    draws = int(sys.argv[1]) if sys.argv[1:] else 4000
    found = {design: coverage(design, draws) for design in GRID}
    for name in ("rate covered", "difference covered"):
        shares = sorted((each[name], repr(design)) for design, each in found.items())
        median, (least, where) = shares[len(shares) // 2][0], shares[0]
        print(f"{len(GRID)} designs, {name}: median {median:.1%}, least {least:.1%} at {where}", flush=True)
    for design in DESIGNS:
        shares = simulate(design, draws)
        print(design, ", ".join(f"{name} {share:.1%}" for name, share in shares.items()), flush=True)
