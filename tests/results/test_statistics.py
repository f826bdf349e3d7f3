import csv
import itertools
import random
from fractions import Fraction

import numpy as np
import pytest
from benchmarks.simulation import coverage, simulate
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import optimize, stats

from sredrill.reports.comparison import statistics
from sredrill.reports.formats.sections import agreement
from sredrill.reports.sources.result import Result

seeded = settings(derandomize=True, deadline=None, max_examples=20, database=None)
tallies = st.lists(st.integers(1, 6).flatmap(lambda n: st.tuples(st.integers(0, n), st.just(n))), min_size=1)


@pytest.mark.parametrize(
    ("passed", "trials", "interval"),
    [
        (81, 263, (0.2553, 0.3662)),
        (15, 148, (0.0624, 0.1605)),
        (0, 20, (0, 0.1611)),
        (1, 29, (0.0061, 0.1718)),
        (19, 27, (0.5152, 0.8415)),
    ],
)
def test_wilson_gives_the_published_intervals(passed, trials, interval):
    assert statistics.wilson(passed / trials, trials) == pytest.approx(interval, abs=5e-5)


def test_19_of_27_reads_52_to_84(sredrill, sheet):
    assert "52 to 84%" in sredrill("compare", sheet(agent="111 " * 6 + "100 000 000")).out


@pytest.mark.parametrize(("wins", "losses", "p"), [(6, 16, 0.05248), (1, 7, 0.0703)])
def test_with_one_repeat_the_sign_flip_test_is_mcnemars(wins, losses, p):
    differences = [Fraction(1)] * wins + [Fraction(-1)] * losses + [Fraction(0)] * 5
    assert statistics.sign_flip(differences) == pytest.approx(p, abs=5e-5)


@pytest.mark.parametrize(("trials", "p"), [(54, 0.02699), (12, 0.01373)])
def test_with_one_scenario_the_gates_test_is_fishers(trials, p):
    assert 2 * statistics.drop([(6, trials)], [(0, trials)]) == pytest.approx(p, abs=5e-5)


@seeded
@given(st.lists(st.builds(Fraction, st.integers(-2, 2), st.integers(2, 5)), min_size=1, max_size=7))
def test_the_sign_flip_test_counts_every_flip(differences):
    flips = list(itertools.product(*([each, -each] for each in differences)))
    as_extreme = sum(abs(sum(flip)) >= abs(sum(differences)) for flip in flips)
    assert statistics.sign_flip(differences) == pytest.approx(as_extreme / len(flips))


@seeded
@given(tallies)
def test_clustering_never_narrows_an_interval(counts):
    rates, trials = [passed / scored for passed, scored in counts], sum(scored for _, scored in counts)
    low, high = statistics.clustered(rates, trials)
    plain = statistics.wilson(float(np.mean(rates)), trials)
    assert 0 <= low <= plain[0] + 1e-9 and plain[1] - 1e-9 <= high <= 1


def test_holm():
    assert statistics.holm([0.01, 0.04, 0.03, 0.005]) == pytest.approx([0.03, 0.06, 0.06, 0.02])


def test_scenarios_needed_follows_the_power_formula():
    # A variance of 1/9 and a gap of 3 points take 969 by the normal formula; t takes 2 more.
    assert statistics.scenarios_needed([1 / 3] * 3 + [0] + [-1 / 3] * 3, 0.03, pairs=1) == 971


def test_in_simulation_intervals_cover_and_equal_agents_rarely_get_a_winner():
    shares = simulate((10, 3, 0.8, 0.5), draws=400)
    assert min(shares["rate covered"], shares["difference covered"]) >= 0.93
    assert max(shares["false winner"], shares["false alarm"]) <= 0.06


@pytest.mark.parametrize(
    "design",
    [
        (36, 5, 0.95, 0.5),
        (12, 30, 0.9, 0.5),
        (12, 10, 0.9, 0.5),
        (12, 30, 0.9, None),
        (36, 30, 0.95, None),
        (100, 30, 0.93, None),
        (12, 1, 0.99, 0.5),
        (100, 1, 0.99, 0.5),
    ],
    ids=str,
)
def test_intervals_cover_agents_that_seldom_fail(design):
    assert min(coverage(design, draws=2000).values()) >= 0.93


@pytest.mark.parametrize("scenarios", [5, 36, 68, 86, 119])
def test_with_one_repeat_the_exact_coverage_holds_at_every_rate(scenarios):
    intervals = [
        statistics.clustered([1] * k + [0] * (scenarios - k), scenarios) for k in range(scenarios + 1)
    ]
    for rate in (each / 1000 for each in range(1, 1000)):
        covering = [k for k, (low, high) in enumerate(intervals) if low <= rate <= high]
        assert stats.binom.pmf(covering, scenarios, rate).sum() >= 0.93, rate


def test_repeats_narrow_an_interval_where_scenarios_are_alike():
    (low, high), (once_low, once_high) = (statistics.clustered([0.6, 0.8] * 18, n) for n in (180, 36))
    assert high - low < 0.6 * (once_high - once_low)


def test_alphas_interval_covers_where_judges_differ_more_on_some_scenarios():
    draw, covered = random.Random(1), 0
    # Each judge errs with a chance e of 0 to 0.2, so two differ with 2e(1 - e), and by chance with 1/2.
    truth = 1 - 2 * (0.1 - 0.2**2 / 3) / 0.5
    for _ in range(60):
        trials = []
        for scenario in range(12):
            slip, facts = draw.uniform(0, 0.2), [draw.random() < 0.5 for _ in range(8)]
            votes = {j: "".join("ny"[fact ^ (draw.random() < slip)] for fact in facts) for j in "abc"}
            trials.append(
                Result(run="r", agent="a", scenario=str(scenario), repeat="1", outcome="Passed", votes=votes)
            )
        low, high = agreement(trials).rows[0][1][0].interval
        assert high - low < 0.9
        covered += low <= truth <= high
    assert covered >= 57


def test_tau_benchs_pass_k(compared, published):
    expected = {"1": 0.420, "2": 0.27333, "3": 0.220, "4": 0.200}
    assert compared(published / "tau-bench.csv")["agents"][0]["passK"] == pytest.approx(expected, abs=5e-6)


def test_k8s_ai_bench_agrees_with_a_computation_that_shares_no_code(compared, published):
    rows = list(csv.DictReader((published / "k8s-ai-bench.csv").read_text().splitlines()))
    outcomes = {}
    for row in sorted((row for row in rows if row["passed"]), key=lambda row: row["scenario"]):
        outcomes.setdefault(row["agent"], {}).setdefault(row["scenario"], []).append(row["passed"] == "true")
    rates = {agent: np.array([np.mean(each) for each in tasks.values()]) for agent, tasks in outcomes.items()}
    result = compared(published / "k8s-ai-bench.csv")
    assert (len(rows), len(result["agents"]), len(result["pairs"])) == (1200, 10, 45)
    assert sum(agent["unscored"] for agent in result["agents"]) == 13

    for agent in result["agents"]:
        tasks, means = outcomes[agent["name"]].values(), rates[agent["name"]]
        rate, trials = means.mean(), sum(map(len, tasks))
        variance = max(stats.sem(means) ** 2, 2 / len(means) / (len(means) - 1))
        effective = np.clip(rate * (1 - rate) / variance, len(means), trials)
        reach = stats.t.ppf(0.975, len(means) - 1) ** 2 / effective

        def score(p, rate=rate, reach=reach):
            return (p - rate) ** 2 - reach * p * (1 - p)

        plain = stats.binomtest(sum(map(sum, tasks)), trials).proportion_ci(method="wilson")
        assert agent["passRate"] == pytest.approx(rate)
        low, high = (optimize.brentq(score, rate, end) for end in (0, 1))
        passes, failures = rate * effective, (1 - rate) * effective
        low = min(low, stats.beta.ppf(0.05, passes, failures + 1)) if passes < 4.5 else low
        high = max(high, stats.beta.ppf(0.95, passes + 1, failures)) if failures < 4.5 else high
        assert agent["interval"] == pytest.approx([low, high])
        assert agent["trialInterval"] == pytest.approx(list(plain))
        for k in range(1, 6):
            draws = [list(map(all, itertools.combinations(each, k))) for each in tasks if len(each) >= k]
            assert agent["passK"][str(k)] == pytest.approx(np.mean([np.mean(each) for each in draws]))

    def flipped(differences):
        gaps, sums = np.rint(differences * 60).astype(int), {0: 1}
        for gap in gaps.tolist():
            reached = {total + step for total in sums for step in (gap, -gap)}
            sums = {total: sums.get(total - gap, 0) + sums.get(total + gap, 0) for total in reached}
        return sum(ways for total, ways in sums.items() if abs(total) >= abs(gaps.sum())) / 2 ** len(gaps)

    def interval(differences):
        n = len(differences)
        error = np.sqrt(max(np.var(differences) * n + 1, 2) / n / (n - 1))
        return stats.t.interval(0.95, n - 1, differences.mean(), error)

    def corrected(p, raw):
        return min(1, max(each * sum(other >= each for other in raw) for each in raw if each <= p))

    def rates_if(agent, passing):
        own = [row for row in rows if row["agent"] == agent]
        tasks = [[r["passed"] in passing for r in own if r["scenario"] == name] for name in outcomes[agent]]
        return np.array([np.mean(each) for each in tasks])

    raw, at_worst = [], []
    for pair in result["pairs"]:
        differences = rates[pair["a"]] - rates[pair["b"]]
        worst = rates_if(pair["a"], ["true"]) - rates_if(pair["b"], ["true", ""])
        raw.append(flipped(differences))
        at_worst.append(max(raw[-1], flipped(worst)) if interval(worst)[0] > 0 else 1)
        assert pair["difference"] == pytest.approx(differences.mean())
        assert pair["interval"] == pytest.approx(interval(differences))
    for pair, p, worst_p in zip(result["pairs"], raw, at_worst, strict=True):
        assert pair["p"] == pytest.approx(corrected(p, raw))
        assert pair["winner"] == (pair["a"] if corrected(worst_p, at_worst) <= 0.05 else None)
    assert sum(pair["restsOnUnscored"] for pair in result["pairs"]) == 3
