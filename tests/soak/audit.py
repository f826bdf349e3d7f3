"""What must hold however the operator was treated. Each function returns what does not."""

import json
from collections import Counter, defaultdict
from itertools import pairwise

from tests.soak.agents import COST
from tests.soak.bench import HERE, VECTORS
from tests.soak.observer import condition

from sredrill.api.record import trial_id
from sredrill.incident.modes import CONDITIONS
from sredrill.infra.helm import includes
from sredrill.sandbox.namespaces import support_namespace_of
from sredrill.store.records import Store

# Run in the operator's pod, which can reach the git server and AWS.
_OUTSIDE = """
import asyncio, json, pathlib, sys
from sredrill.infra.kube import Kube
from sredrill.sandbox import repository
from sredrill.sandbox.account import Account
from sredrill.infra.settings import Settings

async def main():
    kube, left = await Kube.connect(), []
    settings = Settings.read(pathlib.Path("/etc/sredrill/settings.json"))
    async with repository._gitea(kube, settings) as gitea:
        for name in sys.argv[1:]:
            left += [f"the repository of {name}"] * bool(await gitea.get(f"/users/{repository._owner(name)}"))
            aws = await Account.open(kube, settings, name)
            everything = json.dumps([aws.call("sqs", "ListQueues"), aws.call("s3", "ListBuckets"),
                aws.call("secretsmanager", "ListSecrets", IncludePlannedDeletion=True, MaxResults=100)],
                default=str)
            left += [f"AWS resources of {name}"] * (name in everything)
    print(json.dumps(left))

asyncio.run(main())
"""


def _of(bench, runs):
    return [each for run in runs for each in bench.incidents(run)]


def _sandbox(incident):
    return incident.get("status", {}).get("sandbox") or None


def in_cluster(bench, runs):
    incidents = _of(bench, runs)
    sandboxes = {_sandbox(each) for each in incidents} - {None}
    ours = {
        *sandboxes,
        *map(support_namespace_of, sandboxes),
        *(f"incident-{each['metadata']['uid']}" for each in incidents),
    }
    tasks = {
        id for each in incidents for agent in ("job", "gated", "hosted") for id in _attempts(each, agent)
    }
    return [
        f"{path.rpartition('/')[2]}/{about['name']}"
        for path in (
            "/api/v1/namespaces",
            "/api/v1/secrets",
            "/apis/batch/v1/jobs",
            "/api/v1/pods",
            "/apis/networking.k8s.io/v1/networkpolicies",
            "/apis/chaos-mesh.org/v1alpha1/networkchaos",
        )
        for about in (each["metadata"] for each in bench.get(path)["items"])
        if {about["name"], about.get("namespace")} & ours
        or about.get("labels", {}).get("oncall/task") in tasks
        or "sredrill.dev/spool" in about.get("labels", {})
    ]


def outside(bench, runs, *earlier_sandboxes):
    banks = [each for each in _of(bench, runs) if not each["spec"]["scenario"].startswith("shortener")]
    if not (names := [name for each in banks if (name := _sandbox(each))]):
        return []
    names += earlier_sandboxes
    command = "exec", "-n", "sredrill", bench.leader()[0], "--", "python", "-c", _OUTSIDE
    return json.loads(bench.kubectl(*command, *names))


def _attempts(incident, agent):
    spec = incident["spec"]
    planned = spec["runId"], spec["scenario"], spec["repeat"], f"soak-{agent}", "default"
    return [trial_id(*planned, attempt) for attempt in (1, 2, 3)]


def _comparable(values):
    """A repeated installation gets a new token for the source, and a revert unsets a value with a null."""
    if not isinstance(values, dict):
        return values
    return {key: _comparable(value) for key, value in values.items() if key != "token" and value is not None}


def _revisions(bench, sandbox):
    return bench.seen.revisions[sandbox] | bench.seen.revisions[support_namespace_of(sandbox)]


def injections(bench, incident):
    """How often its fault went on, or None for AWS, whose calls the cluster does not see."""
    vector, sandbox = VECTORS.get(incident["spec"]["scenario"], "helm"), _sandbox(incident)
    if vector == "aws":
        return None
    if vector == "chaos":
        return len(bench.seen.chaos[support_namespace_of(sandbox)])
    revisions = _revisions(bench, sandbox)
    history, fault = [_comparable(revisions[number]) for number in sorted(revisions)], _fault(bench, incident)

    def is_on(values):
        if fault.helm:
            return includes(values, _comparable(fault.helm.values))
        role = fault.pull_request.deploys[0]
        return values["services"][role].get("revision") != history[0]["services"][role].get("revision")

    # A harmless rollout makes a revision too, which keeps the fault and changes something else.
    return sum(is_on(new) and (not is_on(old) or new == old) for old, new in pairwise(history))


def _fault(bench, incident):
    kept, _ = Store(bench.cluster.volumes / "results").records(incident["spec"]["runId"])
    drawn = next(each.trial.incident for each in kept if each.trial.incident.namespace == _sandbox(incident))
    (fault,) = drawn.scenario.spec.faults
    return fault


def records(bench, incident, unscored=()):
    """`unscored` are the reasons for which a trial of this incident may have no score."""
    store, run_id, name = (
        Store(bench.cluster.volumes / "results"),
        incident["spec"]["runId"],
        _sandbox(incident),
    )
    by_agent = defaultdict(list)
    for record in filter(None, (store.record(run_id, id) for id in store.trial_ids(run_id))):
        if record.trial.incident.namespace == name:
            by_agent[record.trial.agent.removeprefix("soak-")].append(record)
    problems = []
    for agent in (each.removeprefix("soak-") for each in store.read_run(run_id).agents):
        kept = sorted(by_agent[agent], key=lambda record: record.trial.attempt)
        paid = len(bench.seen.answered.intersection(_attempts(incident, agent)))
        paid += bench.hosted.billed[name] if agent == "hosted" else 0
        answers = sum(bool(record.trial.response and record.trial.response.answer) for record in kept)
        # A new gateway has no log of the reads before it, so such an answer is kept and asked for again.
        again = bench.gateway_was_replaced and [each.reason for each in kept[:-1]] == ["GatewayDown"]
        if paid > 1 + again or answers != paid:
            problems.append(f"{agent} in {name} answered {paid} times, and {answers} answers are on record")
        if not kept and "Cancelled" not in unscored:
            problems.append(f"{agent} in {name} has no record")
        for last in kept[-1:]:
            if last.outcome == "Unscored" and last.reason not in unscored:
                problems.append(f"{agent} in {name} is unscored: {last.trial.unscored or last.reason}")
            if last.outcome != "Unscored" and len(last.verdicts) != 1:
                problems.append(f"{agent} in {name} has {len(last.verdicts)} verdicts. {last.reason}")
    return problems


def went_well(bench, incident):
    problems, name = records(bench, incident), _sandbox(incident)
    steps = [condition(incident, step) for step in CONDITIONS]
    if broken := [each for each in steps if each and each["status"] != "True"]:
        problems.append(f"{name}: {broken[0]['reason']}: {broken[0]['message']}")
    elif (count := injections(bench, incident)) not in (None, 1):
        seen = _revisions(bench, name)
        problems.append(f"The fault in {name} went on {count} times. Helm's revisions: {_comparable(seen)}")
    if (spent := incident["status"].get("spentUsd", 0)) != COST * bench.hosted.billed[name]:
        problems.append(f"{name} counts ${spent} for {bench.hosted.billed[name]} answers")
    return problems


def check(bench, *runs, unscored=None):
    """Waits for the runs to end. With `unscored`, their incidents need not have gone well."""
    bench.finish(*runs)
    bench.until("sandboxes, Jobs and undo data to go", lambda: not in_cluster(bench, runs), seconds=90)
    incidents = [each for each in _of(bench, runs) if _sandbox(each)]
    problems = outside(bench, runs)
    for incident in incidents:
        problems += went_well(bench, incident) if unscored is None else records(bench, incident, unscored)
    twice = Counter((each["spec"]["runId"], each["spec"]["scenario"]) for each in incidents)
    problems += [f"{key} ran {count} times" for key, count in twice.items() if count > 1]
    assert not problems, "\n".join(problems)
    assert incidents or unscored
    for run in runs:
        bench.delete(run)
    bench.until("the runs to go", lambda: not any(bench.get(f"{HERE}/evalruns/{run}") for run in runs))
    bench.audited += len(incidents)
