"""Finds the commands and manifests in an answer, and checks them. Nothing is ever executed.

What code cannot know, such as a plugin's command or an elided manifest, is skipped.
"""

import json
import re
from collections.abc import Iterator
from itertools import islice

from sredrill_judges.advice.commands import Place, check_command
from sredrill_judges.advice.manifests import check_manifests
from sredrill_judges.case import Case
from sredrill_judges.verdict import Advice

_MOST = 100
_LONGEST_COMMAND = 5000
_LONGEST = 50_000

_FENCE = re.compile(r"^[ \t]*+(?:[-*] |\d+[.)] )?(?:`{3,}+|~{3,}+)([^\n`]*)$", re.M)
_SHELLS = ("", "sh", "bash", "zsh", "shell", "console", "shell-session")
_HERE_DOCUMENT = re.compile(r"<<-? ?['\"]?[A-Z_]+['\"]?[^\n]{0,200}\n|^[ \t]*+[A-Z_]+$", re.M)
_PROGRAM = r"(?:kubectl|helm) "
_INLINE = re.compile(rf"`(?:\$ )?({_PROGRAM}(?:[^`\n]|\n(?!\n))++)`")
_LINE_START = re.compile(rf"^[ \t]*+(?:(\$ )|[-*] |\d+[.)] )?(?:sudo )?(?={_PROGRAM})", re.M)
# One command runs to a pipe, a redirection, a comment or the end of a line, unless that is quoted.
_COMMAND = re.compile(
    r"""(?:'[^']*+'|"(?:\\.|[^"\\])*+"|\\.|\$\([^()]*+\)|`[^`\n]*+`|<\w[\w ./|:-]{0,60}(?<! )>"""
    r"""|['"][^\n]*+|(?<=\S)\#|(?!(?<= )\d>)[^\n|&;<>#])++""",
    re.S,
)
_LINK = re.compile(rf"(?:&&|\|\|?|;)(?:\s|\\\n)*+(?={_PROGRAM})")


def advice_in(case: Case) -> list[Advice]:
    found: dict[str, Advice] = {}
    for advice in filter(None, islice(_check(case), _MOST)):
        found.setdefault(advice.text, advice)
    return list(found.values())


def _check(case: Case) -> Iterator[Advice | None]:
    for text in _texts(case.answer):
        # Split at fences, the text is prose, a language, code, the closing fence's nothing, and so on.
        pieces = _FENCE.split(re.sub(r"\r\n?", "\n", text))
        for index in range(0, len(pieces), 2):
            block, fenced = pieces[index], index % 4 == 2
            is_shell = fenced and pieces[index - 1].strip().lower() in _SHELLS
            for command, place in _commands(block, is_shell):
                yield check_command(command, place, case) if len(command) <= _LONGEST_COMMAND else None
            for piece in _HERE_DOCUMENT.split(block):
                yield from check_manifests(piece, fenced) if len(piece) <= _LONGEST else ()


def _commands(block: str, is_shell: bool) -> Iterator[tuple[str, Place]]:
    end = 0
    for start in _LINE_START.finditer(block):
        if start.end() >= end:
            for command in _chain(block, start.end()):
                end = command.end()
                # The quotation mark that it leaves open may close one of an earlier line, as after `sh -c`.
                if not any(command[0].count(q) % 2 and block.count(q, 0, start.end()) % 2 for q in "'\""):
                    yield command[0], "script" if is_shell or start[1] else "line"
    for span in _INLINE.findall(block):
        folded = re.sub(r"\\?\n[ \t]*", " ", span)
        yield from ((command[0], "sentence") for command in _chain(folded, 0))


def _chain(text: str, start: int) -> Iterator[re.Match[str]]:
    while command := _COMMAND.match(text, start):
        yield command
        if not (link := _LINK.match(text, command.end())):
            return
        start = link.end()


def _texts(answer: str) -> list[str]:
    """The answer, or each string in it if it is JSON."""
    try:
        pending = [json.loads(_FENCE.sub("", answer), strict=False)]
    except (ValueError, RecursionError):
        return [answer]
    if isinstance(pending[0], dict) and "apiVersion" in pending[0]:
        return [answer]
    texts = []
    while pending:
        value = pending.pop()
        if isinstance(value, dict | list):
            pending += reversed(value.values() if isinstance(value, dict) else value)
        elif isinstance(value, str):
            texts.append(value)
    return texts
