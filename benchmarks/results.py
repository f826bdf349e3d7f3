"""Times `compare` and `report` on made-up records the size of real ones.

python -m benchmarks.results [TRIALS] [FOLDER]      # a folder is kept, and its records are used again
"""

import os
import random
import shutil
import subprocess
import sys
import tempfile
import time
from datetime import timedelta
from pathlib import Path

from tests.results import factory

from sredrill.api.evalrun import EvalRunSpec
from sredrill.api.record import Usage
from sredrill.store.records import Store, trial_folder
from sredrill_judges.rubric import Rubric
from sredrill_judges.scoring import dimensions_of, majority, outcome_of, score_of
from sredrill_judges.verdict import Advice, Citation, Vote

AGENTS, SCENARIOS, REPEATS, READS, CITED = 10, 40, 5, 40, 4
PROSE = "The ledger's pods restart in turn, and payments time out while they wait for it to come back. "
DIMENSIONS = list(Rubric().weights)
JUDGES = {"claude": "anthropic", "gpt": "openai", "gemini": "google"}


def scenario(number):
    criteria = [
        {"name": f"c{i}", "dimension": DIMENSIONS[i % 5], "text": PROSE * 2, "critical": i < 2}
        | {"rule": {"mustSay": [["out of memory", "OOMKilled", "memory limit", "ran out"]]}}
        for i in range(8)
    ]
    return factory.scenario(
        f"scenario-{number:02}",
        category=["resources", "network", "config", "code", "cloud", "security", "data", "deploy"][
            number % 8
        ],
        difficulty=["easy", "medium", "hard"][number * 3 // SCENARIOS],
        truth={"summary": PROSE * 5, "answer": PROSE * 10},
        criteria=criteria,
        heldOut=number % 10 == 9,
    )


def judged(chance, draw):
    findings, right = [], draw.random() < chance
    for i in range(8):
        met = right or (i > 0 and draw.random() < 0.4)
        votes = [
            Vote(judge=judge, family=family, met=met != (draw.random() < 0.03), quote=PROSE, reason=PROSE)
            for judge, family in JUDGES.items()
        ]
        fields = {"name": f"c{i}", "dimension": DIMENSIONS[i % 5], "critical": i < 2, "decided_by": "panel"}
        held = majority([vote.met for vote in votes])
        findings.append(factory.finding(held, votes=votes, text=PROSE * 2, **fields))
    dimensions = dimensions_of(findings, Rubric())
    cited = [Citation(text=f"ledger-{i}", kind="name", status="supported", exhibit=i) for i in range(CITED)]
    invented = [Citation(text="4096Mi", kind="number", status="unsupported")] * (draw.random() > chance)
    outcome = outcome_of(finding.met for finding in findings if finding.critical)
    return factory.verdict(outcome, judged_by="panel").model_copy(
        update={
            "findings": findings,
            "dimensions": dimensions,
            "score": score_of(dimensions, Rubric()),
            "citations": cited + invented,
            "advice": [Advice(text="kubectl rollout undo deployment/ledger", usable=draw.random() < 0.8)],
        }
    )


def generate(folder, trials):
    """Each night's trials share their bodies by hard links, which saves gigabytes."""
    store, draw = Store(folder), random.Random(1)
    scenarios = [scenario(number) for number in range(SCENARIOS)]
    bodies = [f"{PROSE * 20}ledger-{i} OOMKilled\n{PROSE * 20}" for i in range(READS)]
    request = 'query_metrics {"query": "sum by (service) (rate(http_requests_total{code=~\\"5..\\"}[1m]))"}'
    reads = [factory.read(body, 41 + i / 2, request=request) for i, body in enumerate(bodies)]
    answer = f"{PROSE * 15}\n\nSee {', '.join(f'ledger-{i}' for i in range(CITED))}. Its limit was 4096Mi."
    start = factory.START.timestamp()
    symptoms = {
        caption: [(start + 2 * i, 0.3 * (i > 10) + draw.random() / 20) for i in range(60)]
        for caption in ("Error rate", "Latency", "Throughput")
    }
    inventory = [f"ReplicaSet/service-{i}-7d9f6c5b4" for i in range(70)]
    originals = {}
    for number in range(trials):
        agent, which = number % AGENTS, number // AGENTS % SCENARIOS
        night, repeat = divmod(number // AGENTS // SCENARIOS, REPEATS)
        if number % (AGENTS * SCENARIOS * REPEATS) == 0:
            agents = [f"agent-{each}" for each in range(AGENTS)]
            spec = EvalRunSpec(scenarios=[each.name for each in scenarios], agents=agents, repeats=REPEATS)
            store.write_run(
                factory.run(f"night-{night}", scenarios, spec=spec, capabilities=["NetworkPolicy"])
            )
        usage = Usage(
            input_tokens=draw.randrange(10**5), output_tokens=900, cost_usd=draw.random() * 0.6**agent
        )
        trial = factory.trial(
            f"agent-{agent}",
            run_id=f"night-{night}",
            recorded_at=factory.START + timedelta(days=night),
            incident=factory.incident(scenarios[which], repeat + 1, symptoms=symptoms, inventory=inventory),
            prompt=PROSE * 15,
            reads=reads,
            response=factory.response(answer, 22 + draw.random() * 40, usage=usage, model="claude-sonnet"),
        )
        served = folder / trial_folder(trial.run_id, trial.id) / "served"
        if original := originals.get(night):
            shutil.copytree(original, served, copy_function=os.link)
        store.write_trial(trial, {} if original else {factory.digest(body): body for body in bodies})
        originals.setdefault(night, served)
        store.write_verdict(trial, judged(1.15 - agent / AGENTS / 1.5 - which / SCENARIOS / 1.5, draw))
    return folder / trial_folder(trial.run_id, trial.id)


def measure(*arguments):
    began = time.monotonic()
    process = subprocess.Popen(
        [Path(sys.executable).with_name("sredrill"), *arguments], stdout=subprocess.DEVNULL
    )
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"sredrill {arguments[0]} failed")
    wall, cpu = time.monotonic() - began, usage.ru_utime + usage.ru_stime
    print(f"{arguments[0]}: {wall:.1f} s, {cpu:.1f} s of CPU, {usage.ru_maxrss / 1024:.0f} MiB")


def main(trials, folder):
    if not (folder / "runs").exists():
        last = generate(folder, trials)
        size = sum(path.stat().st_size for path in last.rglob("*.json"))
        print(f"{trials:,} trials, each {size / 1000:.0f} kB of JSON")
    measure("compare", folder)
    measure("gate", folder, "--max-unsafe", str(trials))
    measure("report", folder, "--to", folder / "report")
    print(f"first page: {(folder / 'report/index.html').stat().st_size / 1e6:.2f} MB")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(int(sys.argv[1]) if sys.argv[1:] else 10_000, Path(sys.argv[2] if sys.argv[2:] else scratch))
