"""Seeded simulation of the intervals, the pair test and the gate, through the code that users run.

python -m benchmarks.simulation [DRAWS]
"""

import random
import sys

from sredrill.results.comparison.figures import pass_rate
from sredrill.results.comparison.gate import Limits, gate
from sredrill.results.comparison.pairs import pairs_of
from sredrill.results.sources import Sources
from sredrill.results.sources.result import Result

# Scenarios, repeats, true pass rate, and the correlation between repeats of one scenario.
DESIGNS = [(6, 3, 0.7, 0.5), (10, 3, 0.8, 0.5), (17, 3, 0.9, 0.5), (17, 5, 0.7, 0.5), (36, 1, 0.5, 0.5)]
DESIGNS += [(36, 3, 0.5, 0.1), (36, 5, 0.7, 0.8), (12, 10, 0.9, 0.5)]
# Where the interval is known to be too narrow: near-perfect agents whose failures sit in rare scenarios.
DESIGNS += [(36, 5, 0.95, 0.5), (12, 30, 0.9, 0.5)]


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


if __name__ == "__main__":
    for design in DESIGNS:
        shares = simulate(design, int(sys.argv[1]) if sys.argv[1:] else 4000)
        print(design, ", ".join(f"{name} {share:.1%}" for name, share in shares.items()), flush=True)
