"""The steps of an incident, and the list of them that each mode takes."""

from dataclasses import replace
from typing import Literal

from sredrill.api.incident import IncidentStatus
from sredrill.incident import outages
from sredrill.incident.context import IncidentContext
from sredrill.incident.step import Mode, Step
from sredrill.incident.steps import faults, freezing, proof, reference_repair, sandbox, showing, trials

DAY = 24 * 3600


def fault_seconds(context: IncidentContext) -> int:
    """Longer than the steps that need the faults can last, even if each is given its time afresh."""
    steps = mode_of(context).steps
    conditions = [step.condition for step in steps]
    needing = steps[conditions.index("FaultInjected") : conditions.index("Reverted") + 1]
    once = sum(step.seconds(context) if callable(step.seconds) else step.seconds for step in needing)
    return round(outages.TRIES * (once + len(needing) * outages.WAIT_SECONDS))


async def _inject(context: IncidentContext) -> str:
    return await faults.inject(context, fault_seconds(context))


# fmt: off
ADMITTED = Step("Admitted", sandbox.admit, "a free sandbox", DAY, "NoRoom")
PROVISIONED = Step("Provisioned", sandbox.provision, "the installation", 300, "InstallFailed",
                   may_run_again=True, waits_for_aws=True)
HEALTHY = Step("Healthy", sandbox.baseline, "a healthy baseline", sandbox.baseline_seconds, "NeverHealthy",
               may_run_again=True, watches_sandbox=True, proves="healthy before")
INJECTED = Step("FaultInjected", _inject, "the fault to go on", 300, "InjectionFailed",
                may_run_again=True, watches_sandbox=True, discreet=True, abortable=True)
ALERTED = Step("Alerted", faults.await_alert, "an alert", faults.alert_seconds, "AlertNeverFired",
               may_run_again=True, watches_sandbox=True, discreet=True, abortable=True,
               proves="the expected alert")
PROVEN = Step("Proven", proof.check_evidence, "the evidence to show", proof.evidence_seconds,
              "EvidenceMissing", may_run_again=True, watches_sandbox=True, discreet=True, abortable=True,
              proves="the evidence is there before agents are paged")
FROZEN = Step("Frozen", freezing.freeze, "the incident to be saved", 300, "FreezeFailed",
              spoils=False, abortable=True)
INVESTIGATED = Step("Investigated", trials.investigate, "the agents", trials.seconds, "InvestigationBroke",
                    may_run_again=True, discreet=True, abortable=True, if_broken=trials.abandon)
SHOWN = Step("Shown", showing.show, "the agents to learn the application", DAY + 600, "ShowingBroke",
             watches_sandbox=True, if_broken=showing.withdraw)
REPAIRED = Step("Repaired", reference_repair.prove, "the reference repair", reference_repair.seconds,
                "RepairUnproven", discreet=True, abortable=True)
REVERTED = Step("Reverted", faults.revert_and_leave, "the fault to come off", 300, "RevertFailed",
                cleans_up=True, discreet=True, waits_for_aws=True, proves="the fault came off")
RECOVERED = Step("Recovered", proof.recover, "health to return", sandbox.baseline_seconds, "NeverRecovered",
                 watches_sandbox=True, discreet=True, proves="healthy after")
REMOVED = Step("Removed", sandbox.remove, "the sandbox's removal", 120, "RemovalFailed",
               cleans_up=True, waits_for_aws=True)
STORED = Step("Stored", trials.await_store, "the store", trials.STORE_SECONDS, "StoreUnwritable",
              cleans_up=True)
JUDGED = Step("Judged", trials.judge, "the judges", 2 * 3600, "JudgingBroke", cleans_up=True)
# fmt: on

BREAK = (ADMITTED, PROVISIONED, HEALTHY, INJECTED, ALERTED)
FINISH = (STORED, JUDGED)
CONDITIONS = [
    step.condition
    for step in (*BREAK, PROVEN, FROZEN, INVESTIGATED, SHOWN, REPAIRED, REVERTED, RECOVERED, REMOVED, *FINISH)
]

_KEY_PROVEN = replace(PROVEN, act=proof.check_evidence_and_key)
# An answer is scored only while its fault is on, so these come before the revert.
_STOP_AGENTS = (replace(INVESTIGATED, act=trials.salvage), replace(INVESTIGATED, act=trials.abandon))
_TEAR_DOWN = (*_STOP_AGENTS, REVERTED, REMOVED, JUDGED)
_AFTER_REPAIR = replace(REVERTED, act=faults.revert_after_repair)


def _fault_came_off(status: IncidentStatus) -> bool:
    return status.of("Reverted") == "True" and status.of("FaultInjected") != "Unknown"


# A team's release must be seen well again, however the incident went.
_RESTORED = replace(RECOVERED, cleans_up=True, only_if=_fault_came_off)

DIAGNOSE = Mode((*BREAK, PROVEN, INVESTIGATED, REVERTED, REMOVED, *FINISH), _TEAR_DOWN, retries_chance=True)
REPAIR = Mode(
    (
        replace(ADMITTED, act=sandbox.admit_for_repair),
        *BREAK[1:],
        *(PROVEN, INVESTIGATED, _AFTER_REPAIR, REMOVED, *FINISH),
    ),
    (*_STOP_AGENTS, _AFTER_REPAIR, REMOVED, JUDGED),
    retries_chance=True,
)
# Bad luck may be the scenario's own flaw, which a proof must show and a team's release need not suffer twice.
VERIFY = Mode(
    (
        *(*BREAK, _KEY_PROVEN, INVESTIGATED, REPAIRED),
        *(replace(REVERTED, act=faults.revert), RECOVERED, REMOVED, *FINISH),
    ),
    _TEAR_DOWN,
    is_proof=True,
)
# Its faults come off first, so that a team's release does not wait for the gateway.
RUNNING_RELEASE = Mode(
    (*BREAK, PROVEN, INVESTIGATED, REVERTED, _RESTORED, REMOVED, *FINISH), (REVERTED, *_TEAR_DOWN)
)
VERIFY_RUNNING_RELEASE = replace(
    VERIFY,
    steps=tuple(_RESTORED if step is RECOVERED else step for step in VERIFY.steps),
    when_deleted=RUNNING_RELEASE.when_deleted,
)
LEARN = Mode(
    (ADMITTED, PROVISIONED, HEALTHY, SHOWN, REMOVED), (replace(SHOWN, act=showing.withdraw), REMOVED)
)
QUESTION = Mode((PROVEN, INVESTIGATED, *FINISH), (*_STOP_AGENTS, JUDGED))
VERIFY_QUESTION = replace(QUESTION, steps=(_KEY_PROVEN, INVESTIGATED, *FINISH), is_proof=True)

Place = Literal["sandbox", "running release", "none"]
MODES: dict[tuple[str, Place], Mode] = {
    ("diagnose", "sandbox"): DIAGNOSE,
    ("diagnose", "running release"): RUNNING_RELEASE,
    ("diagnose", "none"): QUESTION,
    ("repair", "sandbox"): REPAIR,
    ("learn", "sandbox"): LEARN,
    ("verify", "sandbox"): VERIFY,
    ("verify", "running release"): VERIFY_RUNNING_RELEASE,
    ("verify", "none"): VERIFY_QUESTION,
}


def mode_for(name: str, place: Place, *, freeze: bool = False) -> Mode:
    mode = MODES[name, place]
    if not freeze or place == "none":
        return mode
    at = mode.steps.index(next(step for step in mode.steps if step.condition == "Investigated"))
    return replace(mode, steps=(*mode.steps[:at], FROZEN, *mode.steps[at:]))


def mode_of(context: IncidentContext) -> Mode:
    spec, live = context.run.spec, context.written.spec.needs_sandbox
    place: Place = "none" if not live else "running release" if context.sandbox.running_release else "sandbox"
    return mode_for(spec.mode, place, freeze=spec.freeze)
