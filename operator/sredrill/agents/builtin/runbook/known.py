"""The errors that a team's runbooks call known or harmless."""

import re

from sredrill.agents.builtin.runbook.tools import Tools

_MOST_RUNBOOKS = 30
_HEADING = re.compile(r"(#+) (.*)")
_KNOWN = re.compile(r"(?i)\b(known (issues|errors|problems|noise)|harmless|safe to ignore)\b")


def known_errors(tools: Tools) -> list[str]:
    names = [name for name in tools.text("list_documents").splitlines() if name.startswith("runbooks/")]
    texts = (tools.text("read_document", name=name) for name in names[:_MOST_RUNBOOKS])
    return [phrase for text in texts for phrase in _quoted_as_known(text)]


def _quoted_as_known(markdown: str) -> list[str]:
    """What is in backticks under such a heading. One word alone is more likely a name than a message."""
    phrases: list[str] = []
    depth = 0  # of the heading that we are under, if any
    for line in markdown.splitlines():
        if heading := _HEADING.fullmatch(line):
            if not depth or len(heading[1]) <= depth:
                depth = len(heading[1]) if _KNOWN.search(heading[2]) else 0
        elif depth:
            phrases += [quoted for quoted in line.split("`")[1::2] if len(quoted.split()) > 1]
    return phrases
