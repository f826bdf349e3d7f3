"""The floor: repeats the page, blames what it names, and reads nothing."""

from typing import Any

from sredrill.agents.builtin.page import GUESS, OUTSIDE, ending, read_page

_NAMING_LABELS = ("service", "deployment", "statefulset", "app", "pod")


def answer(page: dict[str, Any]) -> str:
    alerts = page["alerts"]
    lines = [
        " ".join([f"{alert['labels']['alertname']} is firing.", *alert.get("annotations", {}).values()])
        for alert in alerts
    ]
    if page["report"]:
        lines.append(f"This was reported: {page['report']}")
    # Warnings come and go, so they are what the page is about only if it has nothing else.
    urgent = [alert for alert in alerts if alert["labels"].get("severity") != "warning"]
    about = urgent if urgent or page["report"] else alerts
    named = (alert["labels"].get(label) for label in _NAMING_LABELS for alert in about)
    return "\n".join(lines) + ending(page, [{"component": next(filter(None, named), OUTSIDE), "kind": GUESS}])


if __name__ == "__main__":
    print(answer(read_page()))
