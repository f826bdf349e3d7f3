"""What an incident must remember across a restart, but may not show in its status."""

from datetime import datetime
from typing import Literal

from pydantic import ConfigDict

from sredrill.api.base import Data, Values
from sredrill.api.incident import Incident
from sredrill.api.metric_history import MetricPast
from sredrill.api.record import Check, Customers, Unscored, trial_id
from sredrill.api.repair import Audit, Workload
from sredrill_judges.harm import HarmKey

Cause = Literal["outage", "chance"]
"""A server that we rely on was away, or something went wrong that may not do so twice."""


class IncidentState(Data):
    model_config = ConfigDict(extra="ignore")  # another version must still be able to undo the faults

    version: Literal[1] = 1
    opened_at: datetime
    incident: Incident | None = None
    """Without its status. Lets the sweep clear up if the resource vanishes."""
    metric_past: MetricPast | None = None
    undo: list[Values] = []
    """For each fault so far, written before it is injected."""
    injected: int = 0
    """How many faults are known to have gone on."""
    lifted: list[int] = []
    """The faults that are known to have come off."""
    injected_at: datetime | None = None
    alerted_at: datetime | None = None
    alerts: list[Values] = []
    customers: Customers | None = None
    harm: HarmKey | None = None
    attempts: dict[str, int] = {}
    """The latest attempt begun, by `agent/variant`."""
    costs: dict[str, float] = {}
    """By trial id, so that a restart neither drops one nor counts it twice."""
    checks: list[Check] = []
    workloads: list[Workload] = []
    """From before the fault, where a repair will be graded."""
    audit: Audit | None = None
    harmed: list[str] = []
    """The customers whom audits have shown harmed before a repair."""
    written_to: bool = False
    """Write access was given, so the fault may be gone and the sandbox is fit for no other trial."""
    watched: bool = False
    """The one chance to watch what came of the repair has been taken."""
    unscored: Unscored | None = None
    """The first thing that broke."""
    cause: Cause | None = None
    """Of the step that broke, unless it would only break again."""
    spoilt: list[Unscored] = []
    """Why each earlier attempt at the incident was given up."""

    @property
    def attempt(self) -> int:
        return len(self.spoilt) + 1

    def trial_ids(self) -> list[str]:
        """Of the latest attempts."""
        if not self.incident:
            return []
        spec = self.incident.spec
        return [
            trial_id(spec.run_id, spec.scenario, spec.repeat, *key.partition("/")[::2], attempt)
            for key, attempt in self.attempts.items()
        ]
