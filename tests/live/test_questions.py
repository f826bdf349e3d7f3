"""Questions that need no sandbox, from an EvalRun, answered by Jobs."""

import json

import pytest
from tests.agents.runs import records_of
from tests.live.kubectl import evalrun, records_in

from sredrill.scenarios.answers import key_causes
from sredrill.scenarios.files import builtin_scenarios
from sredrill_judges import findings

pytestmark = pytest.mark.cluster

ASKED = ["pending-on-idle-nodes", "cluster-previous-log"]
SCRIPTED = """
import json, os
from sredrill.agents.builtin.gateway import Gateway
prompt = open(os.environ["PROMPT_FILE"]).read()
[script] = [each for each in json.load(open("script.json")) if each["asked"] in prompt]
for read in script["reads"]:
    assert Gateway(os.environ["GATEWAY_URL"], os.environ["GATEWAY_TOKEN"]).call(*read)[1]
print(script["answers"][prompt.count("You answered:")], script["findings"])
"""


def scripted():
    script = [
        {
            "asked": spec.question.text.strip(),
            "reads": [[each.tool, each.arguments] for each in spec.truth.evidence],
            "answers": spec.answers,
            "findings": findings.block(key_causes(spec)) if spec.takes_findings else "",
        }
        for spec in (builtin_scenarios()[name].spec for name in ASKED)
    ]
    return {"command": {"argv": ["python", "-c", SCRIPTED], "files": {"script.json": json.dumps(script)}}}


def test_questions_are_asked_and_judged_with_no_sandbox(cluster, kubectl, tmp_path):
    kubectl.apply_own("Agent", "scripted", scripted())
    records_of(cluster, kubectl, tmp_path, ["scripted", "alert-only"], scenarios=ASKED, judgeLater=True)
    records = records_in(tmp_path)
    assert {key: (record.outcome, record.reason) for key, record in records.items()} == {
        (ASKED[0], "scripted"): ("Unscored", "NeedsJudge"),
        (ASKED[0], "alert-only"): ("Unscored", "NeedsJudge"),
        (ASKED[1], "scripted"): ("Passed", ""),
        (ASKED[1], "alert-only"): ("Failed", ""),
    }
    knowledge, made_up = (records[name, "scripted"] for name in ASKED)
    assert (len(knowledge.trial.response.turns), knowledge.trial.channels) == (2, [])
    assert made_up.verdict.judged_by == "findings"
    assert "supported" in {each.status for each in made_up.verdict.citations}
    runs = (each.get("status", {}) for each in kubectl.get("evalruns")["items"])
    [run] = (each for each in runs if each.get("runId") == knowledge.trial.run_id)
    counts = {"passed": 1, "failed": 1, "wrong": 1, "crashed": 0, "timedOut": 0, "unscored": 2, "waiting": 2}
    assert run["trials"] == counts
    assert any("sredrill rescore" in each["message"] for each in run["conditions"])
    incidents = kubectl.get("incidents")["items"]
    ours = [each["status"] for each in incidents if each["spec"]["runId"] == knowledge.trial.run_id]
    assert len(ours) == 2
    for status in ours:
        assert "sandbox" not in status and "Admitted" not in [each["type"] for each in status["conditions"]]


def test_deleting_the_run_stops_an_agent_in_a_follow_up(kubectl):
    script = 'grep -q "You answered" "$PROMPT_FILE" && sleep 543; echo Requests.'
    kubectl.apply_own("Agent", "dawdler", {"command": {"argv": ["sh", "-c", script]}})
    kubectl.apply(evalrun("dawdling", scenarios=ASKED[:1], agents=["dawdler"], judgeLater=True))

    def jobs():
        found = kubectl.get("-n", "ops-oncall", "jobs")["items"]
        return {each["metadata"]["name"] for each in found if "sleep 543" in json.dumps(each)}

    def is_follow_up(job):
        files = "-ogo-template={{range .data}}{{base64decode .}}{{end}}"
        return "You answered" in kubectl(
            "get", "-nops-oncall", f"secret/{job}-files", "--ignore-not-found", files
        )

    kubectl.until(lambda: any(map(is_follow_up, jobs())))
    kubectl("delete", "evalrun", "dawdling")
    assert jobs() == set()
