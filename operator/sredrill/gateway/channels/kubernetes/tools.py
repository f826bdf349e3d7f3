"""Tools that read Kubernetes objects and events."""

import json
import re
from collections.abc import Sequence
from typing import Literal

import yaml
from pydantic import Field

from sredrill.api.base import Values
from sredrill.gateway import limits
from sredrill.gateway.channels.kubernetes import routes
from sredrill.gateway.channels.kubernetes.intent import of_secrets
from sredrill.gateway.channels.kubernetes.policy import RESOURCES, Resource
from sredrill.gateway.exchange import Call
from sredrill.gateway.intent import Intent
from sredrill.gateway.sessions import Session
from sredrill.gateway.tool import Failed, Tool, name_of

_DUMPER = getattr(yaml, "CSafeDumper", yaml.SafeDumper)
NAME = r"^[^/]*$"
_ROWS = 200
EVERYWHERE = "*"


def _resources(session: Session) -> Sequence[Resource]:
    if (cluster := session.backends.cluster) is None:
        return RESOURCES
    return [
        Resource(it.api_version, it.plural, " ".join([it.kind.lower(), *it.short_names]), it.namespaced)
        for it in cluster.kinds
        if not it.refusal and "list" in it.verbs
    ]


def path_of(session: Session, kind: str, name: str = "", namespace: str = "") -> str:
    word, _, group = kind.lower().partition(".")
    if word in ("secret", "secrets"):
        return "/api/v1/secrets"
    resources = _resources(session)
    for resource in sorted(resources, key=lambda each: each.group != group):
        if word in (resource.plural, *resource.aliases.split()):
            confined = resource.namespaced and namespace != EVERYWHERE
            scope = f"/namespaces/{namespace or session.backends.namespace}" if confined else ""
            return f"{resource.root}{scope}/{resource.plural}/{name}".rstrip("/")
    known = ", ".join(sorted({resource.plural for resource in resources}))
    raise Failed(404, f"There is no such kind. Give one of: {known}.")


def _columns(table: Values, page: int, wide: bool, everywhere: bool) -> str:
    columns, found = table["columnDefinitions"], table["rows"][(page - 1) * _ROWS : page * _ROWS]
    if not found:
        return ""
    shown = [index for index, column in enumerate(columns) if wide or not column["priority"]]
    rows = [[columns[index]["name"].upper() for index in shown]]
    rows += [["" if row["cells"][i] is None else str(row["cells"][i]) for i in shown] for row in found]
    if everywhere and any(homes := [row["object"]["metadata"].get("namespace", "") for row in found]):
        rows = [[home, *row] for home, row in zip(["NAMESPACE", *homes], rows, strict=True)]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    lines = ["  ".join(map(str.ljust, row, widths)).rstrip() for row in rows]
    if (more := len(table["rows"]) - page * _ROWS) > 0:
        lines.append(f"[{more} more rows. Ask for page {page + 1}, or give a selector.]")
    return "\n".join(lines)


class Namespaced(Tool):
    namespace: str = Field(default="", pattern=NAME)
    """By default the one that you were given. * is all of them."""


class GetResources(Namespaced):
    """List or show the application's Kubernetes objects, like `kubectl get`."""

    channels = ("kubernetes",)
    kind: str
    """Such as pods, deployments, replicasets, services, endpoints, configmaps, networkpolicies or nodes."""
    name: str = Field(default="", pattern=NAME)
    selector: str = ""
    """A label selector, such as app.kubernetes.io/name=web."""
    field_selector: str = ""
    """Such as spec.nodeName=node-1 or status.phase!=Running."""
    output: Literal["table", "wide", "yaml", "json"] = "table"
    """yaml and json show whole objects, so give a name or a selector with them."""
    page: int = Field(default=1, ge=1)
    """A table shows 200 rows at a time."""

    @classmethod
    async def intent(cls, session: Session, arguments: Values) -> Intent:
        if not re.match(r"(?i)secrets?([./]|$)", str(arguments.get("kind"))):
            return Intent()
        labels, fields = (str(arguments.get(name) or "") for name in ("selector", "field_selector"))
        return of_secrets(
            name_of(arguments), labels, fields, values=arguments.get("output") in ("yaml", "json")
        )

    async def run(self, session: Session) -> str:
        headers = {"accept": "as=Table"} if self.output in ("table", "wide") else {}
        params = [("labelSelector", self.selector), ("fieldSelector", self.field_selector)]
        call = Call(path_of(session, self.kind, self.name, self.namespace), params, headers=headers)
        found = self.took(await routes.read(session, call)).json()
        if found["kind"] == "Table":
            return _columns(found, self.page, self.output == "wide", self.namespace == EVERYWHERE)
        if self.output == "json":
            return json.dumps(found, separators=(",", ":"), ensure_ascii=False)
        objects = found.get("items", [found])
        # YAML is slow to write, and what is over the limit would be cut anyway.
        texts: list[str] = []
        while objects and sum(map(len, texts)) < limits.TOOL_CHARACTERS:
            texts.append(
                yaml.dump(objects.pop(0), Dumper=_DUMPER, sort_keys=False, width=1000, allow_unicode=True)
            )
        return "---\n".join(texts)


def _last_seen(event: Values) -> str:
    series = event.get("series") or {}
    times = (series.get("lastObservedTime"), event.get("lastTimestamp"), event.get("eventTime"))
    return str(next(filter(None, times), event["metadata"]["creationTimestamp"]))[:19] + "Z"


class GetEvents(Namespaced):
    """Kubernetes events, newest first."""

    channels = ("kubernetes",)
    name: str = ""
    """Only events about objects whose name begins with this."""

    async def run(self, session: Session) -> str:
        listing = Call(path_of(session, "events", "", self.namespace))
        events = self.took(await routes.read(session, listing)).json()["items"]
        lines = []
        for event in sorted(events, key=_last_seen, reverse=True):
            about, count = event["involvedObject"], event.get("count") or 1
            home = f"{event['metadata']['namespace']} " if self.namespace == EVERYWHERE else ""
            if about.get("name", "").startswith(self.name.rpartition("/")[2]):
                lines.append(
                    f"{_last_seen(event)} {event.get('type')} {event.get('reason')} {home}"
                    f"{about['kind'].lower()}/{about.get('name')}: {event.get('message', '')}"
                    + (f" (x{count})" if count > 1 else "")
                )
        return "\n".join(lines)
