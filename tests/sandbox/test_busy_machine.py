"""A control on a machine that is short of CPU, with a load generator whose clock moves as it is asked."""

from contextlib import contextmanager
from datetime import UTC, datetime
from types import SimpleNamespace
from unittest.mock import AsyncMock

import pytest

from sredrill.api.repair import Span
from sredrill.environments import live
from sredrill.environments.auditor import Auditor
from sredrill.errors import Unmeasurable
from sredrill.incident.steps import proof
from sredrill.infra.waiting import Overdue
from sredrill.sandbox import busy_machine, health

SPELL = range(10, 18)


class Control:
    """Five requests a second, of which the first 30 seconds have passed."""

    def __init__(self, monkeypatch, *, slow=SPELL, starved=SPELL, failed=(), wrong=()):
        self.clock, self.held = 30, 0
        self.seconds = [
            Span(
                until=n + 1,
                requests=5,
                slow=3 * (n in slow),
                failed=int(n in failed),
                wrong=int(n in wrong),
                starved_seconds=0.27 if n in starved else 0.01,
            )
            for n in range(400)
        ]
        monkeypatch.setattr(live, "now", lambda: datetime.fromtimestamp(self.clock, UTC))
        monkeypatch.setattr(live, "until", self.until)
        monkeypatch.setattr(live.Live, "customers", self.customers)
        monkeypatch.setattr(Auditor, "ask", self.ask)
        monkeypatch.setattr(health, "firing", AsyncMock(return_value=set()))
        spec = SimpleNamespace(control=True, faults=[], alerts=None)
        sandbox = SimpleNamespace(variation=SimpleNamespace(scenario=SimpleNamespace(spec=spec)))
        sandbox.application = SimpleNamespace(load=SimpleNamespace(port=8080))
        sandbox.intact = AsyncMock(return_value=True)
        self.state = SimpleNamespace(injected_at=datetime.fromtimestamp(0, UTC), written_to=False)
        self.live = live.Live(sandbox, None, self)

    async def until(self, what, look, *, seconds, every=1):
        for _ in range(seconds // every):
            if found := await look():
                return found
            self.clock += every
        raise Overdue(what)

    async def customers(self):
        return busy_machine.total(self.seconds[: self.clock])

    async def ask(self, _, since, until):
        return busy_machine.total([each for each in self.seconds if since < each.until <= until]).model_dump()

    @contextmanager
    def holding_starts(self):
        began = self.clock
        try:
            yield
        finally:
            self.held += self.clock - began

    async def reason(self):
        try:
            return await self.live.check()
        except Unmeasurable as error:
            return error.reason


@pytest.mark.parametrize(
    ("account", "at_first", "waits", "at_last"),
    [
        pytest.param({}, "MachineBusy", 162, None, id="a busy spell"),
        pytest.param({"slow": range(12, 20)}, "MachineBusy", 162, None, id="whose requests end after it"),
        pytest.param({"slow": [12, 13]}, None, 18, None, id="which used most of the allowance"),
        pytest.param({"slow": [12]}, None, 0, None, id="which slowed little"),
        pytest.param({"starved": ()}, "ControlSpoilt", 0, "ControlSpoilt", id="slow on a calm machine"),
        pytest.param({"starved": range(22, 28)}, "ControlSpoilt", 0, "ControlSpoilt", id="slow before it"),
        pytest.param({"failed": [12]}, "ControlSpoilt", 0, "ControlSpoilt", id="a failure"),
        pytest.param({"wrong": [12]}, "ControlSpoilt", 0, "ControlSpoilt", id="a wrong answer"),
        pytest.param(
            {"slow": range(400), "starved": range(400)}, "MachineBusy", 300, "MachineBusy", id="busy for good"
        ),
    ],
)
async def test_a_control_outlasts_a_busy_machine_and_nothing_else(
    monkeypatch, account, at_first, waits, at_last
):
    control = Control(monkeypatch, **account)
    assert await control.reason() == at_first
    await control.live.calm_down()
    assert (control.clock - 30, control.held, await control.reason()) == (waits, waits, at_last)


async def test_a_busy_spell_during_the_check_of_the_evidence_spoils_no_control(monkeypatch):
    control = Control(monkeypatch)
    control.clock = SPELL.start

    async def read_evidence(*_):
        control.clock = 30
        return [], None

    monkeypatch.setattr(proof.evidence, "read_evidence", read_evidence)
    context = SimpleNamespace(environment=control.live, services=SimpleNamespace(host=AsyncMock()))
    await proof.check_evidence(context)
    assert (control.held, await control.reason()) == (162, None)
