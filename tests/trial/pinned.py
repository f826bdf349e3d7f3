"""Compares a trial's record with the one in `pinned/`, apart from what differs each time.

After a change that is meant, run the test with SREDRILL_PIN=1 and read the difference in git.
"""

import json
import os
import re
from pathlib import Path

_VARYING = {
    r"\d{4}-\d\d-\d\d[T ]\d\d:\d\d:\d\d[\d.]*(Z|\+00:00)?": "TIME",
    r"\b[0-9a-f]{16}\b": "ID",
}
_CONSTANT = ("version", "agent", "variant", "attempt", "channels", "mayRepair", "unscored", "flags", "prompt")


def assert_pinned(name, record):
    trial = record.trial.plain()
    facts = trial["incident"]
    kept = {key: trial.get(key) for key in _CONSTANT} | {
        "fields": sorted(trial),
        "incident": {"fields": sorted(facts)} | {key: facts[key] for key in ("repeat", "seed", "components")},
        "reads": [f"{each['channel']} {each['request']} {each['status']}" for each in trial["reads"]],
        "ending": trial["response"]["ending"],
        "verdict": [record.outcome, record.verdict.judged_by, record.verdict.reason],
    }
    text = json.dumps(kept, indent=1)
    for pattern, word in ({re.escape(facts["namespace"]): "NAMESPACE"} | _VARYING).items():
        text = re.sub(pattern, word, text)
    # Which background alerts are firing depends on the moment.
    text = re.sub(r"These alerts are firing:(\\n- [^\\]*severity=warning[^\\]*\\n  [^\\]*)+\\n\\n", "", text)
    # The list of kinds has tests of its own.
    found = json.loads(text)
    found["prompt"] = [line for line in found["prompt"].splitlines() if not re.match(r"- [a-z-]+: ", line)]
    path = Path(__file__).with_name("pinned") / f"{name}.json"
    if os.environ.get("SREDRILL_PIN"):
        path.write_text(json.dumps(found, indent=1) + "\n")
    assert found == json.loads(path.read_text())
