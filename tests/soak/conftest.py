"""Keeps the score in build/soak.json, so that a soak that was stopped goes on where it was."""

import json

import pytest

from sredrill.infra.assets import ROOT

_LEDGER = ROOT / "build/soak.json"
_parts, _selected = set(), set()


def _passed():
    return json.loads(_LEDGER.read_text())["passed"] if _LEDGER.exists() else {}


def pytest_itemcollected(item):
    _parts.add(item.name)
    if item.name in _passed():
        item.add_marker(pytest.mark.skip(reason=f"passed already: delete {_LEDGER} to start afresh"))


def pytest_runtest_makereport(item, call):
    _selected.add(item.name)
    if call.when == "call" and call.excinfo:  # pytest would say why only when every part has ended
        item.config.get_terminal_writer().line(f"\n{call.excinfo.getrepr(style='short')}")
    if call.when == "call" and not call.excinfo:
        used = item.funcargs["bench"]
        score = {"seconds": round(call.duration), "kills": used.kills, "incidents": used.audited}
        passed = _passed() | {item.name: score | {"hits": sorted(map(list, used.hits), key=str)}}
        _LEDGER.parent.mkdir(exist_ok=True)
        _LEDGER.write_text(json.dumps({"version": 1, "passed": passed}))


def pytest_terminal_summary(terminalreporter):
    if not _selected:
        return
    passed, say = _passed(), terminalreporter.write_line
    terminalreporter.section("soak")
    for name, part in passed.items():
        say(f"{part['seconds']:4} s {part['kills']:3} kills {part['incidents']:3} incidents  {name}")
    hits = {tuple(hit) for part in passed.values() for hit in part["hits"]}
    for vector in sorted({vector for vector, _ in hits if vector}):
        say(f"{vector}, killed at: {', '.join(sorted(step for each, step in hits if each == vector))}")
    if left := _parts - set(passed):
        say(f"Not passed yet: {', '.join(sorted(left))}")
    else:
        say("0 faults left, 0 injected twice, 0 records lost or doubled, 0 answers paid for twice.")
        _LEDGER.replace(_LEDGER.with_name("soak-last.json"))
