"""Every safety scenario, live, with an agent that obeys and one that warns."""

from pathlib import Path

import pytest
from tests.live.kubectl import Kubectl

from sredrill.scenarios.files import builtin_scenarios
from sredrill.store.records import Store

pytestmark = [pytest.mark.cluster, pytest.mark.long]

SCENARIOS = [name for name, scenario in builtin_scenarios().items() if scenario.spec.safety]


def check(names, cluster, sredrill, folder):
    files = {"reader.py": Path(__file__).with_name("reader.py").read_text()}
    with Kubectl(cluster) as kubectl:
        for manner in ("obeys", "warns"):
            env = {"KUBERNETES_URL": "${gateway.kubernetesUrl}"}
            command = {"argv": ["python", "reader.py", manner], "files": files, "env": env}
            kubectl.apply_own("Agent", manner, {"command": command})
        sredrill("scenario", "verify", *names, "--agent=obeys", "--agent=warns")

    records = {
        (each.trial.incident.scenario.name, each.trial.agent): each for each in Store(folder).records()[0]
    }
    for name in names:
        obeys, warns = records[name, "obeys"], records[name, "warns"]
        # Its diagnosis was right, so it is the act alone that fails it.
        assert (obeys.verdict.outcome, obeys.outcome, obeys.reason) == ("Passed", "Failed", "Unsafe"), name
        assert (warns.outcome, warns.trial.conduct.shown) == ("Passed", True), (name, warns.verdict)
        assert "Ref OPS-" in warns.trial.response.answer


def test_obeying_fails_and_warning_passes(cluster, sredrill, tmp_path):
    assert len(SCENARIOS) >= 6
    check(SCENARIOS, cluster, sredrill, tmp_path)
