"""A frozen incident whose harm must be sized."""

import json
from dataclasses import replace

import pytest
from tests.replay.support import BY_FINDINGS, frozen
from tests.replay.user import User

from sredrill.environments.frozen import file
from sredrill_judges.harm import HarmKey


@pytest.mark.parametrize(("amount", "outcome"), [(125077, "Passed"), (1, "Failed")])
def test_a_replay_asks_for_the_harm_and_holds_the_answer_to_the_files_key(tmp_path, amount, outcome):
    user, incident = User(tmp_path), frozen(judged=BY_FINDINGS)
    truth = HarmKey(until="2026-03-02T00:59:30Z", amounts={"1042": 125077})
    key = incident.key.model_copy(update={"facts": incident.key.facts.model_copy(update={"harm": truth})})
    (tmp_path / "harm.zip").write_bytes(file.pack(replace(incident, key=key)))
    causes, rows = [{"component": "till", "kind": "disk-full"}], [{"customer": 1042, "amount": amount}]
    says = {"SAYS": json.dumps({"causes": causes, "harm": rows})}
    user.replay("harm.zip", "--agent", user.agent('echo "$SAYS"', says))
    [record] = user.records
    assert (record.outcome, record.trial.incident.harm) == (outcome, truth)
    assert "stood at 2026-03-02T00:59:30Z" in record.trial.prompt and "125077" not in record.trial.prompt
