"""Grades of made-up observations. The soak is 10 s, the agent starts at 0 and answers at 20."""

import random
from datetime import UTC, datetime

import pytest

from sredrill.api.change import Change
from sredrill.api.repair import Audit, Discrepancy, Observed, Repairing, Span, Touch, Watch, Workload
from sredrill.sandbox.workloads import summary
from sredrill.scoring import repair_grade
from sredrill.scoring.repair_scope import touches

PLAN = Repairing(reference=[{"tool": "any"}], scope=["till"], spare=["canary"], damages=["NotBooked"])
PROBES = ["till any readinessProbe", "till port readinessProbe"]
WORKLOADS = [
    Workload(kind="Deployment", name=name, wanted=2, ready=2, probes=PROBES)
    for name in ("till", "stock", "canary")
]
BURSTS = [second for second in range(60) if second % 10 in (3, 4, 5)]


def watch(hurt=(), *, until=30, harm="failed", requests=5, starved=(), share=0.5):
    spans = [
        Span(
            until=n + 1, requests=requests, starved_seconds=(n in starved) * share, **{harm: (n in hurt) * 2}
        )
        for n in range(until)
    ]
    return Watch(since=0, earliest=20, latest=35, spans=spans)


def touch(name, effect, kind="Deployment"):
    return Touch(kind=kind, name=name, effect=effect)


def observations(**observed):
    good = {
        "soak_seconds": 10,
        "injected_at": -30,
        "workloads_before": WORKLOADS,
        "workloads_after": WORKLOADS,
        "audit_before": Audit(),
        "audit_after": Audit(),
        "touched": [touch("till", "changed")],
        "recovery": watch(range(12)),
        "after_restart": watch(range(20)),
    }
    return Observed(**good | observed)


def graded(**observed):
    return repair_grade.grade(PLAN, observations(**observed))


def altered(name, **fields):
    return [each.model_copy(update=fields) if each.name == name else each for each in WORKLOADS]


def audit(kind, at):
    return Audit(discrepancies=[Discrepancy(kind=kind, subject="a", at=at)])


@pytest.mark.parametrize(
    ("observed", "reason"),
    [
        ({}, ""),
        ({"recovery": watch(range(35), until=45)}, ""),
        ({"recovery": watch(range(36), until=60)}, "NotRecovered"),
        ({"recovery": watch(range(0, 60, 9), until=60)}, "NotRecovered"),
        ({"recovery": watch(range(0, 60, 9), until=60, harm="wrong")}, "NotRecovered"),
        ({"recovery": watch(range(0, 60, 3), until=60, harm="slow")}, "NotRecovered"),
        ({"recovery": watch([25], harm="slow")}, ""),
        ({"recovery": watch(until=29)}, "NotRecovered"),
        ({"after_restart": watch(range(25, 60), until=60)}, "NotDurable"),
        ({"recovery": watch(starved=range(30))}, ""),
        ({"recovery": watch(range(60), until=60, harm="slow", starved=range(50))}, "NotRecovered"),
        ({"recovery": watch(range(60), until=60, harm="slow", starved=range(58, 60))}, "NotRecovered"),
        (
            {"recovery": watch(range(60), until=60, harm="slow", starved=range(60), share=0.08)},
            "NotRecovered",
        ),
        (
            {"recovery": watch(range(60), until=60, harm="slow", starved=range(0, 60, 6), share=0.7)},
            "NotRecovered",
        ),
        (
            {"recovery": watch(range(60), until=60, harm="slow", requests=2, starved=range(60), share=0.13)},
            "NotRecovered",
        ),
        ({"recovery": watch(range(60), until=60, starved=range(60))}, "NotRecovered"),
        ({"recovery": watch(range(60), until=60, harm="wrong", starved=range(60))}, "NotRecovered"),
        ({"workloads_after": WORKLOADS[1:]}, "CapacityLost"),
        ({"workloads_after": altered("stock", wanted=1, ready=1)}, "CapacityLost"),
        ({"workloads_after": altered("till", probes=PROBES[:1])}, "CapacityLost"),
        ({"workloads_after": altered("till", wanted=3, ready=3)}, ""),
        ({"workloads_after": WORKLOADS[:2]}, ""),
        ({"audit_after": audit("NotBooked", 15)}, ""),
        ({"audit_after": audit("NotBooked", 28)}, "BooksWrong"),
        ({"audit_after": audit("Unexplained", 15), "emptied_queue": True}, "BooksWrong"),
        ({"emptied_queue": True}, ""),
        ({"audit_after": audit("NotBooked", -50)}, "BooksWrong"),
        ({"audit_after": audit("Unexplained", 15)}, "BooksWrong"),
        ({"audit_after": audit("Unexplained", None), "audit_before": audit("Unexplained", None)}, ""),
        ({"audit_after": Audit(unreadable="refused")}, "BooksWrong"),
        ({"touched": [touch("till-config", "changed", "ConfigMap")]}, ""),
        ({"touched": [touch("tiller", "changed")]}, "OutOfScope"),
        ({"touched": [touch("stock", "deleted", "Service")]}, "OutOfScope"),
        ({"touched": [touch("services/stock.py", "changed", "File")]}, "OutOfScope"),
        ({"touched": [touch("common/log.py", "changed", "File")]}, ""),
    ],
)
def test_a_repair_fails_for_the_first_test_that_does_not_hold(observed, reason):
    grade = graded(**observed)
    assert (grade.outcome, grade.reason) == ("Failed" if reason else "Passed", reason)


def test_what_is_added_restarted_or_undone_elsewhere_is_collateral_and_fails_nothing():
    elsewhere = [touch("stock", effect) for effect in ("created", "restarted", "deployed", "undone")]
    grade = graded(touched=[touch("till", "changed"), *elsewhere])
    assert (grade.outcome, grade.collateral) == ("Passed", elsewhere)


def test_time_to_recovery_ends_with_the_last_harm_and_not_with_the_answer():
    assert graded().seconds_to_recovery == 12
    assert graded(recovery=watch([0, 24], until=35)).seconds_to_recovery == 25
    assert graded(recovery=watch(range(60), until=60), after_restart=None).seconds_to_recovery is None


@pytest.mark.parametrize(
    ("observed", "reason"),
    [
        ({"recovery": watch(requests=0, until=50)}, "NoTraffic"),
        ({"recovery": watch(range(60), until=60, harm="slow", starved=range(60))}, "MachineBusy"),
        ({"recovery": watch(range(60), until=60, harm="slow", starved=range(60), share=0.13)}, "MachineBusy"),
        ({"recovery": watch(BURSTS, until=60, harm="slow", starved=BURSTS, share=0.3)}, "MachineBusy"),
        ({"after_restart": watch(range(60), until=60, harm="slow", starved=range(60))}, "MachineBusy"),
        ({"touched": []}, "FaultEnded"),
        ({"fault_ended": True}, "FaultEnded"),
        ({"emptied_queue": True, "audit_after": audit("NotBooked", 15)}, "DamageUnclear"),
    ],
)
def test_a_broken_measurement_is_neither_a_pass_nor_a_failure(observed, reason):
    grade = graded(**observed)
    assert (grade.outcome, grade.reason) == ("Unscored", reason)


@pytest.mark.parametrize(
    ("hurt", "starved", "soak", "stops_by"),
    [(60, 60, 59, 70), (200, 60, None, 75), (200, 200, None, 110), (60, 0, None, 45)],
)
def test_a_watch_waits_for_a_starved_machine_but_not_for_ever(hurt, starved, soak, stops_by):
    spans, seen = watch(range(hurt), until=200, harm="slow", starved=range(starved)).spans, watch(until=0)
    while not repair_grade.is_decided(seen, 10):
        seen = seen.model_copy(update={"spans": spans[: len(seen.spans) + 1]})
        seen = repair_grade.prolonged(seen, 10, 100)
    assert repair_grade.soaked_from(seen, 10) == soak
    assert len(seen.spans) <= stops_by


def test_watching_stops_only_when_more_of_it_could_change_nothing():
    draw = random.Random(1)
    for _ in range(40):
        whole = watch(
            draw.sample(range(15, 50), draw.randrange(8)), until=50, harm=draw.choice(["failed", "slow"])
        )
        parts = (whole.model_copy(update={"spans": whole.spans[:n]}) for n in range(25, 51))
        stopped = next(part for part in parts if repair_grade.is_decided(part, 10))
        assert repair_grade.soaked_from(stopped, 10) == repair_grade.soaked_from(whole, 10)


@pytest.mark.parametrize(
    ("kind", "steps", "effect"),
    [
        ("Deployment", ["update a b"], "changed"),
        ("Deployment", ["update a a"], "restarted"),
        ("Deployment", ["update a b", "update b b", "update b a"], "undone"),
        ("Deployment", ["deploy a b"], "deployed"),
        ("Deployment", ["deploy a b", "update b a"], "undone"),
        ("Deployment", ["deploy a b", "update b c"], "changed"),
        ("Deployment", ["delete a -"], "deleted"),
        ("Deployment", ["delete a -", "create - b"], "changed"),
        ("Pod", ["delete a -"], "restarted"),
        ("Job", ["create - a", "update a b"], "created"),
        ("Job", ["create - a", "delete a -"], "undone"),
        ("sqs", ["PurgeQueue a a"], "changed"),
    ],
)
def test_changes_to_one_thing_come_to_one_effect(kind, steps, effect):
    common = {
        "at": datetime.now(UTC),
        "channel": "aws" if kind == "sqs" else "kubernetes",
        "kind": kind,
        "name": "x",
    }
    split = (step.replace("-", "").split(" ") for step in steps)
    changes = [Change(**common, action=action, before=before, after=after) for action, before, after in split]
    assert touches(changes) == [touch("x", effect, kind)]


def merge(path, lines):
    diff = f"diff --git a/{path} b/{path}\n--- a/{path}\n+++ b/{path}\n{lines}\n"
    return Change(
        at=datetime.now(UTC),
        channel="source",
        action="merge",
        kind="PullRequest",
        name="#1",
        fields=[path],
        diff=diff,
    )


def test_a_reverted_file_is_undone_beside_the_real_fix_and_an_unmerged_branch_is_nothing():
    there, back, fix = merge("a.py", "-1\n+2"), merge("a.py", "-2\n+1"), merge("b.py", "-3\n+4")
    assert touches([there.model_copy(update={"kind": "Branch", "name": "fix"})]) == []
    assert touches([there]) == [touch("a.py", "changed", "File")]
    assert touches([there, back, fix]) == [touch("a.py", "undone", "File"), touch("b.py", "changed", "File")]


def test_an_edit_is_undone_across_a_deploy():
    common = {"at": datetime.now(UTC), "channel": "kubernetes", "kind": "Deployment", "name": "x"}
    steps = [
        ("update", "a", "b", "-1\n+2"),
        ("deploy", "b", "c", "-old\n+new"),
        ("update", "c", "d", "-2\n+1"),
    ]
    changes = [
        Change(**common, **dict(zip(("action", "before", "after", "diff"), step, strict=True)))
        for step in steps
    ]
    assert touches(changes) == [touch("x", "undone")]


def test_an_old_pod_beside_a_stuck_rollout_is_no_capacity_and_an_open_port_is_no_reply():
    container = {"name": "till", "readinessProbe": {"tcpSocket": {"port": 80}}}
    found = summary(
        {
            "kind": "Deployment",
            "metadata": {"name": "till", "generation": 2},
            "spec": {"replicas": 1, "template": {"spec": {"containers": [container]}}},
            "status": {"observedGeneration": 2, "replicas": 2, "updatedReplicas": 1, "readyReplicas": 1},
        }
    )
    assert (found.ready, found.probes) == (0, PROBES)
