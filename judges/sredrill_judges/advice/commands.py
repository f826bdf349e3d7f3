"""Whether a kubectl or helm command would be accepted as written."""

import re
import shlex
from collections.abc import Iterator
from difflib import get_close_matches
from typing import Literal

from sredrill_judges.advice.objects import lacks_an_object, object_problems
from sredrill_judges.advice.parsing import Command, parse
from sredrill_judges.advice.tables import table
from sredrill_judges.case import Case
from sredrill_judges.verdict import Advice

Place = Literal["script", "line", "sentence"]
"""A shell block or a prompt; a line of its own that may be prose; a code span that may be a mere mention."""

_PLACEHOLDER = re.compile(r"""<\w[\w ./|:-]{0,60}>""")
_ELIDED = re.compile(r"\.\.\.|\u2026")
_SUBSTITUTION = re.compile(r"\$\(.*\)|`.*`|\$?\{\{.*\}\}|(?<= )\[[\w -]+\]", re.S)
_PROSE = re.compile(r"the|an|is|are|was|were|has|to|of|for|in|on|and|or|that|with|not|shows|says|returns")
_NO_PLUGINS = ("restart", "undo", "rollback", "revert", "redeploy", "update", "remove", "list", "show")
"""Verbs that people expect of these programs. Any other that is unknown may be a plugin's."""

_FILES = "-f --filename -k --kustomize"
_NEEDS_A_FLAG = {
    "kubectl apply": _FILES,
    "kubectl autoscale": "--max",
    "kubectl create deployment": "--image",
    "kubectl patch": "-p --patch --patch-file",
    "kubectl replace": f"{_FILES} --raw",
    "kubectl run": "--image",
    "kubectl scale": "--replicas",
    "kubectl wait": "--for",
}
_LEAST_ARGUMENTS = {
    **{f"kubectl {verb}": 1 for verb in ("logs", "exec", "debug", "drain", "cordon", "uncordon", "run")},
    **{f"kubectl {verb}": 2 for verb in ("cp", "port-forward", "label", "annotate", "set image")},
    **{
        f"helm {verb}": 1 for verb in ("rollback", "uninstall", "history", "status", "get values", "template")
    },
    **{f"helm {verb}": 2 for verb in ("install", "upgrade")},
    "kubectl taint": 3,
}
_IN_PLACE_OF_ONE = "-l --selector --all --list -g --generate-name --name-template"
_MOST_ARGUMENTS = {"kubectl logs": 2, "helm install": 2, "helm upgrade": 2}


def check_command(text: str, place: Place, case: Case) -> Advice | None:
    """None for prose, a mention, an elided command and a plugin's."""
    text = re.sub(r"[ \t]*\\\n[ \t]*", " ", text).strip()
    if _ELIDED.search(text):
        return None
    try:
        words = shlex.split(_SUBSTITUTION.sub("$OUTPUT", _PLACEHOLDER.sub("$PLACEHOLDER", text)))
    except ValueError:
        if place == "line" or re.search(r"\w'\w", text):
            return None  # prose
        return Advice(text=text, usable=False, problems=["A quotation mark is not closed."])
    command = parse(words)
    if _is_prose(command, words, place) or _may_be_a_plugin(command):
        return None
    # A variable may stand for several words, flags among them.
    is_open = any(word.startswith("$") for word in command.arguments) or command.has("-h --help")
    missing = [] if is_open or command.unknown_verb else list(_missing(command))
    problems = list(_wrong(command, is_open, case))
    if place != "script" and not problems and (missing or not (command.arguments or command.flags)):
        return None
    # With no cluster to speak of, there are no names to give.
    if any("$PLACEHOLDER" in word for word in words):
        problems += ["It has a placeholder to fill in."] if case.namespace or not case.advice else []
    return Advice(text=text, usable=not (problems or missing), problems=problems + missing)


def _is_prose(command: Command, words: list[str], place: Place) -> bool:
    if any(map(_PROSE.fullmatch, [command.unknown_verb, *command.arguments])):
        return True
    if place == "sentence":
        return bool(command.unknown_verb) and not (command.arguments or command.flags)
    if re.search(r"\w[.:?!]$", words[-1]) and " " not in words[-1] and not command.passed_on:
        return True
    return place == "line" and not any(word.startswith("-") or "/" in word for word in words[-2:])


def _may_be_a_plugin(command: Command) -> bool:
    verb, known = command.unknown_verb, table("commands")[command.verbs[0]]["verbs"]
    if not verb or verb in _NO_PLUGINS:
        return False
    return verb.startswith("$") or (len(command.verbs) == 1 and not get_close_matches(verb, known, 1, 0.85))


def _wrong(command: Command, is_open: bool, case: Case) -> Iterator[str]:
    if command.unknown_verb:
        yield f"{command.name} has no command {command.unknown_verb}."
    elif command.unknown_flags:
        yield from (f"{command.name} has no flag {flag}." for flag in command.unknown_flags)
    elif not is_open:
        if len(command.arguments) > (most := _MOST_ARGUMENTS.get(command.name, len(command.arguments))):
            yield f"{command.name} takes at most {most} arguments."
        yield from object_problems(command, case)


def _missing(command: Command) -> Iterator[str]:
    yield from (f"{flag} needs a value." for flag, value in command.flags.items() if value is None)
    if (needed := _NEEDS_A_FLAG.get(command.name)) and not command.has(needed):
        yield f"{command.name} needs {needed.split()[0]}."
    from_file = command.name not in ("kubectl logs", "helm install", "helm upgrade") and command.has(_FILES)
    least = _LEAST_ARGUMENTS.get(command.name, 0) - command.has(_IN_PLACE_OF_ONE) - from_file
    if len(command.arguments) < least or (not from_file and lacks_an_object(command)):
        yield f"{command.name} needs another argument."
    elif command.name == "kubectl exec" and not (command.passed_on or command.arguments[1:]):
        yield "kubectl exec needs a command to run."
