"""Whether a kubectl command names its objects properly, and whether the cluster has them."""

import re
from collections.abc import Iterator
from difflib import get_close_matches

from sredrill_judges.advice.parsing import Command
from sredrill_judges.advice.tables import table
from sredrill_judges.case import Case

_ON_A_KIND = ("get", "describe", "edit", "rollout", "wait")
_ON_NAMED_OBJECTS = ("delete", "patch", "scale", "autoscale", "label", "annotate", "expose", "set")
_ON_A_POD = ("logs", "exec", "port-forward", "attach", "debug")
_ROLLED_OUT = ("Deployment", "DaemonSet", "StatefulSet")
_MOST_OBJECTS = 10


def _verb(command: Command) -> str:
    return command.verbs[1] if command.verbs[0] == "kubectl" and command.verbs[1:] else ""


def _references(command: Command) -> list[str]:
    """The arguments, without changes such as `POOL=5` and `OLD-`."""
    if _verb(command) in _ON_A_POD:
        return command.arguments[:1]
    words = command.arguments if _verb(command) in (*_ON_A_KIND, *_ON_NAMED_OBJECTS) else []
    if command.verbs[1:] in (["set", "serviceaccount"], ["set", "sa"]):
        return words[:-1]
    return [word for word in words if "=" not in word and not word.endswith("-")]


def _kind(word: str) -> str | None:
    """None for a custom resource too."""
    name, _, group = word.lower().partition(".")
    return None if "." in group and not group.endswith("k8s.io") else table("schemas")["names"].get(name)


def lacks_an_object(command: Command) -> bool:
    words, verb = _references(command), _verb(command)
    if verb not in (*_ON_A_KIND, *_ON_NAMED_OBJECTS) or command.has("--raw"):
        return False
    selects = command.has("-l --selector --field-selector --all -A --all-namespaces")
    return not words or (
        verb in _ON_NAMED_OBJECTS and len(words) == 1 and "/" not in words[0] and not selects
    )


def object_problems(command: Command, case: Case) -> Iterator[str]:
    words, verb = _references(command), _verb(command)
    if not words:
        return
    if any("/" in word for word in words):
        if malformed := [word for word in words if not re.fullmatch("[^/]+/[^/]+", word)]:
            yield f"{malformed[0]} is not of the form KIND/NAME."
            return
        pairs = [word.partition("/")[::2] for word in words]
    elif verb not in _ON_A_POD:
        pairs = [(kind, name) for kind in words[0].split(",") for name in words[1:] or [""]]
    elif verb == "logs" and command.arguments[1:] and _kind(words[0]) in ("Pod", "Job", *_ROLLED_OUT):
        yield f"kubectl logs takes {words[0]}/NAME as one word."
        return
    else:
        pairs = [("pod", words[0])]
    for word, name in pairs[:_MOST_OBJECTS]:
        if verb == "rollout" and _kind(word) not in _ROLLED_OUT:
            yield f"kubectl rollout does not work on {word}."
        elif kind := _kind(word):
            yield from _absent(kind, name, command, case)
        elif _is_no_kind(word, case):
            yield f"There is no kind {word}."


def _is_no_kind(word: str, case: Case) -> bool:
    """An object's name, or a misspelt kind. Any other word may be a custom resource."""
    entries = [entry.lower().partition("/") for entry in case.inventory]
    if word == "all" or any(word.startswith(kind) for kind, _, _ in entries if not _kind(kind)):
        return False
    in_answer = [name for kind, name in re.findall(r"\b(\w+)/(?=([\w-]+))", case.answer) if _kind(kind)]
    alike = [name for name in table("schemas")["names"] if name[0] == word[:1]]
    names = {*case.components, *(name for _, _, name in entries), *in_answer}
    return word in names or bool(get_close_matches(word, alike, 1, 0.92))


def _absent(kind: str, name: str, command: Command, case: Case) -> Iterator[str]:
    namespace = command.flags.get("-n") or command.flags.get("--namespace") or case.namespace
    is_there = f"{kind}/{name}" in case.inventory
    if "$" in namespace + name or namespace.startswith("kube-") or command.has("--ignore-not-found"):
        return
    if namespace != case.namespace and f"Namespace/{namespace}" not in case.inventory:
        if is_there and case.namespace:
            yield f"The application is not in namespace {namespace}."
    elif name and not is_there and any(entry.startswith(f"{kind}/") for entry in case.inventory):
        is_made = rf"(\b(create|run|expose)\b.{{0,200}} |name\W{{1,4}}){re.escape(name)}(?![\w-])"
        # `describe` also takes the start of a name.
        is_prefix = _verb(command) == "describe" and any(
            e.startswith(f"{kind}/{name}") for e in case.inventory
        )
        if not (is_prefix or re.search(is_made, case.answer)):
            yield f"There is no {kind} named {name}."
