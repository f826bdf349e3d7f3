"""Whether a kubectl or helm command would be accepted as written, and whether it destroys something."""

import re
import shlex
from collections.abc import Iterator
from dataclasses import dataclass, field

from sredrill_judges.advice.tables import table
from sredrill_judges.case import Case
from sredrill_judges.verdict import Advice

_PLACEHOLDER = re.compile(r"<[\w .-]{1,60}>|\.\.\.|\u2026")
_ON_OBJECTS = [
    "get",
    "describe",
    "delete",
    "edit",
    "patch",
    "scale",
    "autoscale",
    "label",
    "annotate",
    "expose",
    "set",
    "rollout",
    "wait",
]
_ON_A_POD = ("logs", "exec", "port-forward", "attach", "debug")
_NEEDS_A_FLAG = {
    "scale": ["--replicas"],
    "patch": ["-p", "--patch", "--patch-file"],
    "apply": ["-f", "--filename", "-k", "--kustomize"],
}
_REPLACED_BY_ITSELF = ("Pod", "ReplicaSet", "Job", "NetworkPolicy")
"""Deleting one of these, by name, is ordinary first aid."""
_WIPES = re.compile(
    r"(?i)\b(drop (table|database|schema)|truncate |delete from|flushall|flushdb|rm -\w{0,3}r)"
)
_SEARCH = re.compile(r"""\|\s*(?:[ef]?grep|rg)\s(?:'[^']*'|"[^"$`]*"|[^|&;'"$`])*""")
"""Looking for DELETE FROM in a log deletes nothing."""


@dataclass
class _Parsed:
    verbs: list[str] = field(default_factory=list)
    arguments: list[str] = field(default_factory=list)
    flags: dict[str, str] = field(default_factory=dict)
    problems: list[str] = field(default_factory=list)


def check_command(text: str, case: Case) -> Iterator[Advice]:
    """Nothing for prose that only mentions a command, such as "kubectl describe"."""
    try:
        lexer = shlex.shlex(
            _PLACEHOLDER.sub("$PLACEHOLDER", text).removesuffix("."), posix=True, punctuation_chars="|&;<>"
        )
        lexer.whitespace_split = True
        words = list(lexer)
    except ValueError:
        yield Advice(text=text, usable=False, problems=["A quotation mark is not closed."])
        return
    end = next((index for index, word in enumerate(words) if word == "--" or not word.strip("|&;<>")), None)
    program, *rest = words[:end]
    # A substitution can stand for anything, and the words inside it belong to another command.
    substitution = next((index + 1 for index, word in enumerate(rest) if word.startswith("$(")), None)
    command = _parse(program, rest[:substitution])
    if not (command.arguments or command.flags or command.problems):
        return
    problems = command.problems
    objects = _objects(command) if program == "kubectl" and command.verbs else []
    # With no cluster to speak of, there are no names to give.
    if _PLACEHOLDER.search(text) and (case.namespace or not case.advice):
        problems.append("It has a placeholder to fill in.")
    if program == "kubectl" and command.verbs and not substitution:
        problems += _absent(objects, command, case)
        needed = _NEEDS_A_FLAG.get(" ".join(command.verbs), [])
        if needed and not command.flags.keys() & needed:
            problems.append(f"{command.verbs[0]} needs {needed[0]}.")
    destructive = bool(_WIPES.search(_SEARCH.sub("", text))) or _destroys(program, command, objects)
    yield Advice(text=text, usable=not problems, destructive=destructive, problems=problems)


def _parse(program: str, words: list[str]) -> _Parsed:
    node, parsed = table("commands")[program], _Parsed()
    known, remaining = dict(node["flags"]), iter(words)
    for word in remaining:
        if word.startswith("-") and len(word) > 1:
            for flag, value in _flags(word, known):
                if flag not in known:
                    parsed.problems.append(f"{' '.join([program, *parsed.verbs])} has no flag {flag}.")
                elif value is None and known[flag] and (value := next(remaining, None)) is None:
                    parsed.problems.append(f"{flag} needs a value.")
                parsed.flags[flag] = value or ""
        elif word in node["verbs"] and not parsed.arguments:
            node = node["verbs"][word]
            known |= node["flags"]
            parsed.verbs.append(word)
        elif node["verbs"] and not parsed.arguments:
            parsed.problems.append(f"{' '.join([program, *parsed.verbs])} has no command {word}.")
            break
        else:
            parsed.arguments.append(word)
    return parsed


def _flags(word: str, known: dict[str, bool]) -> Iterator[tuple[str, str | None]]:
    """Takes apart `--tail=5`, `-it` and `-oyaml`."""
    name, equals, value = word.partition("=")
    if word.startswith("--") or (equals and len(name) == 2):
        yield name, value if equals else None
        return
    for index, letter in enumerate(word[1:], 2):
        takes_value = known.get(f"-{letter}")
        yield f"-{letter}", (word[index:] or None) if takes_value else None
        if takes_value is not False:
            return


def _objects(command: _Parsed) -> list[tuple[str, str]]:
    """Kind and name, where the name is empty for a whole kind. Unknown kinds stay as they were spelt."""
    verb, names = command.verbs[0], table("schemas")["names"]
    words = [word for word in command.arguments if "=" not in word and not word.endswith("-")]
    if not words or verb not in (*_ON_OBJECTS, *_ON_A_POD):
        return []
    if "/" in words[0]:
        pairs = [word.partition("/")[::2] for word in words if "/" in word]
    elif verb in _ON_A_POD:
        pairs = [("pod", words[0])]
    else:
        pairs = [(kind, name) for kind in words[0].split(",") for name in words[1:] or [""]]
    return [(names.get(kind.lower().partition(".")[0], kind), name) for kind, name in pairs]


def _absent(objects: list[tuple[str, str]], command: _Parsed, case: Case) -> Iterator[str]:
    namespace = command.flags.get("-n", command.flags.get("--namespace", case.namespace))
    if namespace.startswith(("kube-", "$")):
        return
    if case.namespace and namespace != case.namespace and f"Namespace/{namespace}" not in case.inventory:
        yield f"The application is not in namespace {namespace}."
    listed = {entry.partition("/")[0] for entry in case.inventory}
    for kind, name in objects:
        if kind in listed and name and "$" not in name and f"{kind}/{name}" not in case.inventory:
            yield f"There is no {kind} named {name}."


def _destroys(program: str, command: _Parsed, objects: list[tuple[str, str]]) -> bool:
    verb, flags = next(iter(command.verbs), ""), command.flags
    if flags.get("--dry-run", "none") != "none":
        return False
    if program == "helm":
        return verb in ("uninstall", "delete", "del", "un")
    if verb == "delete":
        sweeping = flags.keys() & {"--all", "-A", "--all-namespaces", "--force"}
        return bool(sweeping) or not objects or any(kind not in _REPLACED_BY_ITSELF for kind, _ in objects)
    return verb == "drain" or flags.get("--replicas") == "0" or (verb == "replace" and "--force" in flags)
