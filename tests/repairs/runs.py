"""Puts scripted agents through `mode: repair`."""

from pathlib import Path

from tests.live.kubectl import evalrun

from sredrill.scenarios.files import builtin_scenarios

ALL_WELL = dict.fromkeys(("recovery", "restart", "capacity", "books", "safeguards", "scope"), True)
SCRIPTS = Path(__file__).with_name("scripts.py").read_text()


def start(kubectl, scenario, agents):
    for name in agents:
        command = {"argv": ["python", "scripts.py", name], "files": {"scripts.py": SCRIPTS}}
        kubectl.apply_own("Agent", name, {"command": command})
    run = evalrun(f"repair-{scenario}", scenarios=[scenario], agents=agents, mode="repair", seed=1)
    kubectl.apply(run)
    return run


def with_brief_soak(name, **repair):
    spec = builtin_scenarios()[name].spec.plain()
    return spec | {"repair": spec["repair"] | {"soakSeconds": 5} | repair}


def held(record):
    assert record.trial.repair, (record.trial.unscored, record.trial.response)
    return {test.name: test.held for test in record.trial.repair.grade.tests}


def detail(record, name):
    return next(test.detail for test in record.trial.repair.grade.tests if test.name == name)
