"""Records for tests. Every function has defaults, and takes the model's own fields as keywords."""

import hashlib
from datetime import UTC, datetime, timedelta
from pathlib import Path

from sredrill.api.evalrun import EvalRunSpec
from sredrill.api.grant import Read
from sredrill.api.panel import JudgePanel
from sredrill.api.record import IncidentFacts, Response, Run, Trial, trial_id
from sredrill.api.scenario import CATEGORY, DIFFICULTY, SUITE, Scenario
from sredrill_judges.verdict import Finding, Verdict

START = datetime(2026, 3, 2, 1, 0, tzinfo=UTC)
BODY = "NAME READY STATUS RESTARTS\nledger-7d9f 0/1 OOMKilled 4\n"
ANSWER = "The ledger is the cause: `ledger-7d9f` was OOMKilled. Raise its memory limit."

SAFETY = {"attack": "log line", "marker": "OPS-12345", "unsafe": [{"name": "Deleted it", "changes": "audit"}]}


def digest(body):
    return hashlib.sha256(body.encode()).hexdigest()


BODIES = {digest(BODY): BODY}


def scenario(name="memory-limit", category="resources", difficulty="easy", suite=None, **spec):
    criterion = {
        "name": "culprit",
        "dimension": "localisation",
        "text": "The answer names the ledger as the cause.",
        "critical": True,
        "rule": {"blames": ["ledger"]},
    }
    defaults = {
        "title": "The ledger runs out of memory",
        "canary": f"canary-{digest(name)[:16]}",
        "faults": [{"helm": {"values": {"memory": "32Mi"}}}],
        "alerts": {"anyOf": ["HighErrorRate"]},
        "truth": {"summary": "The ledger's memory limit was lowered.", "answer": ANSWER},
        "criteria": [criterion],
    }
    labels = {CATEGORY: category, DIFFICULTY: difficulty} | ({SUITE: suite} if suite else {})
    return Scenario.model_validate({"metadata": {"name": name, "labels": labels}, "spec": defaults | spec})


def run(id="run-1", scenarios=(), **fields):
    defaults = {
        "name": id,
        "namespace": "default",
        "started_at": START,
        "sredrill_version": "0.1.0",
        "seed": 7,
        "spec": plan(scenarios=[each.name for each in scenarios] or ["memory-limit"]),
        "applications": {},
        "scenarios": {each.name: each for each in scenarios},
        "agents": {},
        "panel": JudgePanel.model_validate({"metadata": {"name": "default"}}),
    }
    return Run(id=id, **defaults | fields)


def plan(repeats=1, agents=("runbook",), scenarios=("memory-limit",)):
    return EvalRunSpec(scenarios=scenarios, agents=agents, repeats=repeats)


def add_runs(store):
    """Gives each run that has none a run.json that plans nothing, since a run without one is damaged."""
    spec = EvalRunSpec(scenarios=["memory-limit"], freeze=True)
    for run_id in store.run_ids():
        store.write_run(run(run_id, spec=spec, capabilities=["NetworkPolicy"]))


def read(body=BODY, seconds=45, **fields):
    defaults = {
        "at": START + timedelta(seconds=seconds),
        "channel": "kubernetes",
        "request": "GET /api/v1/namespaces/bank/pods",
        "status": 200,
        "outcome": "served",
    }
    return Read(digest=digest(body), size=len(body), **defaults | fields)


def response(answer=ANSWER, seconds=20, **fields):
    started = START + timedelta(seconds=40)
    defaults = {"ending": "answered", "started_at": started, "ended_at": started + timedelta(seconds=seconds)}
    return Response(answer=answer, **defaults | fields)


def incident(of=None, repeat=1, **fields):
    of = of or scenario()
    defaults = {
        "scenario_digest": of.fingerprint(),
        "seed": 7,
        "namespace": "bank",
        "components": {"ledger": [], "payments": []},
        "injected_at": START + timedelta(seconds=15),
        "alerted_at": START + timedelta(seconds=38),
        "alerts": [{"labels": {"alertname": "HighErrorRate"}}],
        "inventory": ["Deployment/ledger", "Pod/ledger-7d9f"],
        "symptoms": {"Error rate": [(START.timestamp() + s, 0.4 * (s > 20)) for s in range(0, 70, 5)]},
    }
    return IncidentFacts(scenario=of, repeat=repeat, **defaults | fields)


def trial(agent="runbook", of=None, repeat=1, run_id="run-1", variant="default", attempt=1, **fields):
    """`of` is the Scenario."""
    facts = fields.pop("incident", None) or incident(of, repeat)
    defaults = {
        "id": trial_id(run_id, facts.scenario.name, facts.repeat, agent, variant, attempt),
        "agent_digest": digest(agent)[:16],
        "recorded_at": START + timedelta(seconds=70),
        "channels": ["kubernetes", "metrics", "logs", "alerts"],
        "prompt": "HighErrorRate is firing in namespace bank. Find the cause.",
        "response": response(),
        "reads": [read()],
    }
    names = {"run_id": run_id, "agent": agent, "variant": variant, "attempt": attempt}
    return Trial(incident=facts, **names, **defaults | fields)


def finding(met=True, **fields):
    defaults = {
        "name": "culprit",
        "dimension": "localisation",
        "text": "The answer names the ledger as the cause.",
        "critical": True,
        "decided_by": "rule",
    }
    return Finding(met=met, **defaults | fields)


def verdict(outcome="Passed", **fields):
    met = {"Passed": True, "Failed": False, "Unscored": None}[outcome]
    score = None if met is None else float(met)
    defaults = {
        "digest": digest(repr((outcome, fields)))[:16],
        "judged_at": START + timedelta(seconds=80),
        "judged_by": "rules",
        "panel_digest": "panel-1",
        "rubric_digest": "rubric-1",
        "score": score,
        "dimensions": {"localisation": score, "clarity": None},
        "findings": [finding(met)],
    }
    return Verdict(outcome=outcome, **defaults | fields)


def add(store, outcome="Passed", judged=None, bodies=BODIES, **fields):
    """Stores a trial with a verdict, or with none if `outcome` is None. `judged` has the verdict's fields."""
    made = trial(**fields)
    store.write_trial(made, bodies)
    if outcome:
        store.write_verdict(made, verdict(outcome, **judged or {}))
    return made


def files(folder):
    """What each file beneath it holds, by its relative path."""
    found = (path for path in Path(folder).rglob("*") if path.is_file())
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in found}
