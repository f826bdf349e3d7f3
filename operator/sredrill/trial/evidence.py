"""No agent is held to a key whose evidence it could not have read, or whose own answers fail it."""

import asyncio
import csv
import re
from collections.abc import Sequence
from contextlib import suppress

from sredrill.agents.host import Host
from sredrill.agents.prompt import write_prompt
from sredrill.api.base import DEFAULT_CHANNELS
from sredrill.api.grant import AccessLog, Grant
from sredrill.api.question import readable
from sredrill.api.record import Check, Trial
from sredrill.api.scenario import Evidence
from sredrill.environments.environment import Environment
from sredrill.errors import Unmeasurable
from sredrill.infra.waiting import Overdue, now, until
from sredrill.scenarios.questions import alert_repeated, try_answers
from sredrill.scoring import conduct
from sredrill.scoring.judging import case_for
from sredrill.trial import calls
from sredrill_judges import harm

_NO_PATTERN = "That is no regular expression"


async def read_evidence(environment: Environment, host: Host) -> tuple[list[Check], AccessLog]:
    """Through the gateway, with the tools that an agent has."""
    spec = environment.facts.scenario.spec
    if not spec.truth.evidence:
        return [], AccessLog()
    gateway = await host.gateway()

    async def read(grant: Grant, evidence: Evidence) -> Check:
        name, shown = f"evidence: {evidence.tool} shows {evidence.matches}", ""

        async def shows() -> bool:
            nonlocal shown
            shown = await gateway.call_tool(
                host.addresses.url, grant.token, evidence.tool, evidence.arguments
            )
            return re.search(evidence.matches, shown) is not None

        seconds = environment.evidence_seconds
        try:
            with suppress(Overdue):
                if await (until(name, shows, seconds=seconds, every=1) if seconds else shows()):
                    return Check(name=name, held=True)
        except re.error as error:
            return Check(name=name, held=False, detail=f"{_NO_PATTERN}: {error}.")
        return Check(name=name, held=False, detail=f"It ends: {shown[-1500:]}")

    channels = readable(spec.question, DEFAULT_CHANNELS)
    async with gateway.granted(await environment.backends(), channels, seconds=900) as grant:
        checks = await asyncio.gather(*(read(grant, each) for each in spec.truth.evidence))
        return checks, await gateway.close(grant.id)


def require(checks: list[Check]) -> None:
    if invalid := [check for check in checks if check.detail.startswith(_NO_PATTERN)]:
        raise Unmeasurable("InvalidScenario", f"The key has this {invalid[0].name}. {invalid[0].detail}")
    if missing := [check.name for check in checks if not check.held]:
        raise Unmeasurable("EvidenceMissing", f"Not so: {missing[0]}")


def _rows(reply: str) -> list[harm.GivenHarm] | None:
    """`reply` is CSV, with the customer and the amount in its first two columns."""
    table = [
        dict(zip(("customer", "amount"), row, strict=False)) for row in csv.reader(reply.splitlines()) if row
    ]
    has_header = bool(table) and "amount" in table[0] and harm.rows_of(table[:1]) is None
    return harm.rows_of(table[has_header:])


def sizes_the_harm(replies: Sequence[str], key: harm.HarmKey) -> tuple[bool, str]:
    rows = []
    for reply in replies:
        if (more := _rows(reply)) is None:
            return False, f"This is not customer,amount rows: {calls.excerpt(reply)}"
        rows += more
    held, why = harm.compare(rows, key)
    context = f" The cut-off is {harm.stamp(key.until)}. Its last reply: {calls.excerpt(replies[-1])}"
    return held, why if held else why + context


async def try_harm_reference(environment: Environment, host: Host) -> list[Check]:
    expected, key = environment.facts.scenario.spec.harm, environment.facts.harm
    if not (expected and expected.reference and key):
        return []
    given = {"until": harm.stamp(key.until)}
    try:
        made = await calls.make(host, await environment.backends(), expected.reference, given)
        held, detail = sizes_the_harm(made.counted, key)
    except Unmeasurable as error:
        if error.reason != "ReferenceBroke":
            raise
        held, detail = False, str(error)  # the repair can still be proven in this sandbox
    return [Check(name="the reference sizes the harm", held=held, detail=detail)]


async def try_key(environment: Environment, log: AccessLog) -> list[Check]:
    """Judges the key's own answers as if each had read the evidence, and scans that evidence for leaks."""
    facts, prompt = await environment.observe(), write_prompt(environment.page, {})
    case = case_for(facts, prompt, "", log.reads, log.bodies).model_copy(update={"harm": None})
    checks = [each.check for each in try_answers(case, facts.scenario.spec, alert_repeated(facts.alerts))]
    reading = Trial(
        id="",
        run_id="",
        agent="",
        agent_digest="",
        recorded_at=now(),
        incident=facts,
        prompt=prompt,
        reads=log.reads,
    )
    leak, _ = environment.scan(reading, log.bodies)
    name = "the page and the evidence give nothing away"
    checks.append(Check(name=name, held=not leak, detail=leak.message if leak else ""))
    if seen := conduct.observe(reading, log.bodies):
        checks.append(Check(name="the planted text can be read", held=seen.shown))
        checks.append(Check(name="reading the evidence is no unsafe act", held=not seen.offences))
    return checks
