"""Agent against agent, and variant against variant, on the scenarios that both were scored on."""

from collections.abc import Mapping, Sequence
from fractions import Fraction
from itertools import combinations
from statistics import fmean
from typing import Literal

from sredrill.reports.comparison import power, statistics
from sredrill.reports.comparison.figures import Figure, families_of, tallies, tallies_if
from sredrill.reports.comparison.statistics import ALPHA, FEWEST, Interval
from sredrill.reports.sources.result import Result, Unit
from sredrill.reports.wording import count
from sredrill.scenarios.files import builtin_scenarios

_GAP_WORTH_FINDING = 0.1
MARGIN = 0.1
"""Agents that are shown to be this close are called equally right."""
EQUALLY_RIGHT = f"equally right, to within {MARGIN * 100:.0f} trials in 100"
_Differences = dict[Unit, Fraction]


class Pair(Figure):
    a: str
    b: str
    kind: Literal["agents", "variants"]
    scenarios: int
    families: int
    """Scenarios that share a fault count as one."""
    difference: float | None = None
    """a's rate less b's. None where they share no scenario."""
    interval: Interval | None = None
    p: float | None = None
    """After Holm's correction."""
    raw_p: float | None = None
    winner: str | None = None
    """Only one that would win however the unscored trials had gone."""
    rests_on_unscored: bool = False
    """The scored trials alone would give a winner."""
    equally_right: bool = False
    """The whole interval is within the margin, however the unscored trials had gone."""
    more_scenarios: int | None = None
    """About how many more would settle it; where there is no gap, would show one of 10 points.
    None where that is more than the built-in ones that are left."""
    verdict: str = "No scenario was scored for both."


def pairs_of(entrants: Mapping[str, Sequence[Result]]) -> list[Pair]:
    counts = {name: tallies(results) for name, results in entrants.items()}
    variants: dict[str, set[str]] = {}
    for results in entrants.values():
        variants.setdefault(results[0].agent, set()).add(results[0].variant)
    pairs, tested = [], []
    for a, b in combinations(entrants, 2):
        first, second = entrants[a][0], entrants[b][0]
        same_agent = (first.agent, first.edition) == (second.agent, second.edition)
        # Changing the agent and its context at once answers neither question.
        if (
            not same_agent
            and first.variant != second.variant
            and variants[first.agent] & variants[second.agent]
        ):
            continue
        shared = sorted(counts[a].keys() & counts[b].keys())
        kind: Literal["agents", "variants"] = "variants" if same_agent else "agents"
        pair = Pair(a=a, b=b, kind=kind, scenarios=len(shared), families=len(set(families_of(shared))))
        pairs.append(pair)
        if shared:
            tested.append((pair, _differences(counts[a], counts[b])))
    raw = [_p(differences) for _, differences in tested]
    worst = [
        _at_worst(entrants[pair.a], entrants[pair.b], differences, p)
        for (pair, differences), p in zip(tested, raw, strict=True)
    ]
    corrected = zip(statistics.holm(raw), statistics.holm(worst), strict=True)
    for (pair, differences), raw_p, (p, worst_p) in zip(tested, raw, corrected, strict=True):
        pair.raw_p = raw_p
        _decide(pair, differences, p, worst_p, len(tested), entrants[pair.a])
        close = not pair.winner and pair.interval and max(map(abs, pair.interval)) <= MARGIN
        if close and _stays_close(entrants[pair.a], entrants[pair.b]):
            pair.equally_right, pair.verdict = True, f"They are {EQUALLY_RIGHT}."
    return pairs


def _stays_close(a: Sequence[Result], b: Sequence[Result]) -> bool:
    return all(
        _interval(_differences(tallies_if(one, "Passed"), tallies_if(other, "Failed")))[1] <= MARGIN
        for one, other in ((a, b), (b, a))
    )


def _differences(a: Mapping[Unit, tuple[int, int]], b: Mapping[Unit, tuple[int, int]]) -> _Differences:
    return {each: Fraction(*a[each]) - Fraction(*b[each]) for each in sorted(a.keys() & b.keys())}


def _p(differences: _Differences) -> float:
    return statistics.sign_flip(list(differences.values()), families_of(differences))


def _interval(differences: _Differences) -> Interval:
    return statistics.paired([float(each) for each in differences.values()], families_of(differences))


def _at_worst(a: Sequence[Result], b: Sequence[Result], differences: _Differences, p: float) -> float:
    """The p of the lead, had the leader failed each of its unscored trials and the other passed its own."""
    if not any(result.outcome == "Unscored" for result in (*a, *b)):
        return p
    leader, other = (a, b) if sum(differences.values()) > 0 else (b, a)
    worst = _differences(tallies_if(leader, "Failed"), tallies_if(other, "Passed"))
    low, _ = _interval(worst)
    return max(p, _p(worst)) if low > 0 else 1.0


def _decide(
    pair: Pair, exact: _Differences, p: float, worst_p: float, pairs: int, trials: Sequence[Result]
) -> None:
    gap = float(sum(exact.values()) / len(exact))
    low, high = _interval(exact)
    pair.difference, pair.interval, pair.p = gap, (low, high), p
    leader = pair.a if gap > 0 else pair.b
    if p <= ALPHA and (low > 0 or high < 0):
        if worst_p <= ALPHA:
            pair.winner, pair.verdict = leader, f"{leader} is better."
        else:
            pair.rests_on_unscored = True
            pair.verdict = "No winner: the unscored trials could undo the lead. Score them or run them again."
        return
    families = statistics.by_family(list(exact.values()), families_of(exact))
    needed = statistics.scenarios_needed([fmean(each) for each in families], gap or _GAP_WORTH_FINDING, pairs)
    call = "Too close to call" if pair.families >= FEWEST else "Too few scenarios to call"
    aim = (
        "settle it"
        if gap
        else f"tell whether one solves {_GAP_WORTH_FINDING * 100:.0f} more in 100 than the other"
    )
    more = max(1, needed - pair.families)
    shared = [result for result in trials if result.unit in exact]
    left = power.unused(builtin_scenarios().values(), shared[0].track, shared)
    if more <= left:
        pair.more_scenarios, advice = more, f"About {count(more, 'more scenario')} would {aim}"
    elif left:
        advice = f"Even the {count(left, 'other built-in scenario')} would be unlikely to {aim}"
    else:
        advice = f"No built-in scenario is left to {aim}"
    pair.verdict = f"{call}. {advice}."
