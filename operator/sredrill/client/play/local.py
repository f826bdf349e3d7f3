"""Plays a frozen incident, or a question that needs no sandbox: a replay with the player as its agent."""

import secrets
from pathlib import Path

from sredrill.api.scenario import Scenario
from sredrill.client.play import player
from sredrill.client.play.folder import Access
from sredrill.client.play.terms import UNJUDGEABLE, Terms
from sredrill.client.progress import note
from sredrill.errors import UserError
from sredrill.infra.process import cancel_on_signals
from sredrill.replay import gateway, plan, programs
from sredrill.replay.cases import Case, FrozenCase, QuestionCase
from sredrill.replay.recorder import LocalRecorder
from sredrill.replay.trials import Replayer
from sredrill.store.records import Record
from sredrill_judges.panel import Panel


def _case(choice: Path | Scenario) -> Case:
    if isinstance(choice, Path):
        return FrozenCase(choice)
    try:
        return QuestionCase(choice)
    except UserError:  # It quotes the key.
        raise UserError("This question would score answers wrongly. See `sredrill scenario lint`.") from None


async def play(choice: Path | Scenario, terms: Terms, judges: Panel, prometheus: Path | None) -> Record:
    cancel_on_signals()
    case, agent = _case(choice), terms.player
    panel = terms.panel or plan.NO_JUDGES
    try:
        run = plan.run([case], {agent.name: agent}, panel, judge_later=terms.judge_later, command="play")
    except UserError:
        raise UserError(UNJUDGEABLE) from None
    program = programs.prometheus([case], prometheus, note)
    kubectl, token = player.kubectl() if case.has_cluster else None, secrets.token_hex(24)
    records: list[Record] = []
    async with (
        gateway.running(dict.fromkeys(agent.spec.secrets(), token)) as (host, backends),
        LocalRecorder(run, terms.results, terms.close_folder) as recorder,
    ):
        where = host.addresses

        async def access() -> Access:
            return Access(
                where.url, token, where.kubernetes_url, host.authority, case.facts.namespace, kubectl
            )

        # One attempt: in a second, the player would remember the first.
        replayer = Replayer(
            recorder, judges, host, backends, program, 1, lambda _: None, records.append, attempts=1
        )
        async with player.handing_over(terms.folder, where.url, token, access):
            await replayer.replay([(case, range(1, 2))])
    if replayer.problems:
        raise UserError(replayer.problems[0])
    return records[-1]
