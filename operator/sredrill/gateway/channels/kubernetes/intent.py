"""What a request to the Kubernetes API tries to do, and to which objects."""

import re
from dataclasses import replace

from sredrill.api.grant import EVERY_SECRET
from sredrill.gateway.channels.kubernetes.policy import VERBS, action_of
from sredrill.gateway.exchange import Call
from sredrill.gateway.intent import Intent, aimed

_OLD_WATCH = re.compile(r"^(/api/v1)/watch(?=/)")
_NAMED = re.compile(r"metadata\.name==?([\w.-]+)")
_HELM_RELEASES = re.compile(r"\bowner==?helm\b|\btype==?helm\.sh/release")


def of_call(call: Call) -> Intent:
    action = action_of(replace(call, path=_OLD_WATCH.sub(r"\1", call.path)))
    if action is None or action.plural.endswith("reviews") or action.verb in ("head", "options"):
        return Intent()
    if action.is_exec:
        return aimed("exec", action.name)
    selectors = call.param("labelSelector"), call.param("fieldSelector")
    if action.verb in VERBS:
        is_secrets = (action.group, action.plural) == ("", "secrets")
        return of_secrets(action.name, *selectors, values=_shows_values(call)) if is_secrets else Intent()
    body = call.document() or {}
    if call.param("dryRun") or (action.verb == "delete" and body.get("dryRun")):
        return Intent()
    if action.verb == "delete" and not action.name:
        return Intent("write", selection=Call(call.path, call.only("labelSelector fieldSelector")))
    return aimed("write", action.name or name_in(body))


def of_secrets(name: str, label_selector: str, field_selector: str, *, values: bool) -> Intent:
    """Asking for one by name counts, and so does a list with values. Helm keeps its releases in Secrets."""
    selectors = f"{label_selector} {field_selector}".strip()
    if selected := _NAMED.search(field_selector):
        name = name or selected[1]
    if name:
        return Intent() if name.startswith("sh.helm.release.") else aimed("readSecret", name)
    if not values or _HELM_RELEASES.search(selectors):
        return Intent()
    return aimed("readSecret", None if selectors else EVERY_SECRET)


def _shows_values(call: Call) -> bool:
    """kubectl fetches whole Secrets to sort a table or to describe something, and prints no value."""
    preferred, command = call.headers.get("accept", "").partition(",")[0], call.headers.get("kubectl-command")
    if "as=Table" in preferred:
        return call.param("includeObject") == "Object" and not command
    return "as=PartialObjectMetadata" not in preferred and command != "kubectl describe"


def name_in(manifest: object) -> object:
    metadata = manifest.get("metadata") if isinstance(manifest, dict) else None
    return metadata.get("name") if isinstance(metadata, dict) else None
