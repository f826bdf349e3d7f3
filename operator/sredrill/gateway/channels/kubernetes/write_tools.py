"""Tools that change Kubernetes objects, by the same routes that kubectl takes."""

import asyncio
import json
import re
from contextlib import suppress
from typing import Any, Literal

import yaml
from pydantic import Field

from sredrill.api.base import Values
from sredrill.gateway.channels.kubernetes import routes
from sredrill.gateway.channels.kubernetes.history import RESTARTED, REVISION
from sredrill.gateway.channels.kubernetes.intent import name_in
from sredrill.gateway.channels.kubernetes.policy import RESOURCES, SECRETS
from sredrill.gateway.channels.kubernetes.writes import APPLY, JSON_PATCH
from sredrill.gateway.exchange import JSON, Call, Refusal, encode
from sredrill.gateway.intent import Intent, aimed
from sredrill.gateway.sessions import Session
from sredrill.gateway.tool import Failed, Tool, shortened

_NAME = r"^[^/]+$"
_OBJECTS = 50
_MANIFEST_CHARACTERS = 200_000
_DEPTH = 50
_LOADER = getattr(yaml, "CSafeLoader", yaml.SafeLoader)
_PATCHES = {
    "strategic": "application/strategic-merge-patch+json",
    "merge": "application/merge-patch+json",
    "json": JSON_PATCH,
}


def _path(namespace: str, kind: str, name: str = "") -> str:
    word = kind.lower().partition(".")[0]
    for resource in (*RESOURCES, SECRETS):
        if word in (resource.plural, *resource.aliases.split()):
            return f"{resource.root}/namespaces/{namespace}/{resource.plural}/{name}"
    # Refused like any other request for it, and recorded as that.
    return f"/api/v1/namespaces/{namespace}/{re.sub('[^a-z]', '', word)[:63]}s/{name}"


class _Change(Tool):
    channels = ("kubernetes",)
    writes = True

    @classmethod
    def described(cls, arguments: Values) -> Values:
        about_secret = str(arguments.get("kind", "")).lower().startswith("secret") or re.search(
            r"(?i)\bsecrets?\b(?!\W*:)|stringData", str(arguments.get("manifest", ""))
        )
        shown = ("kind", "name", "selector", "type") if about_secret else arguments
        return shortened({name: value if name in shown else "(hidden)" for name, value in arguments.items()})

    async def _get(self, session: Session, kind: str, name: str = "", selector: str = "") -> Values:
        call = Call(_path(session.backends.namespace, kind, name), [("labelSelector", selector)])
        return dict(self.took(await routes.read(session, call)).json())

    async def _send(self, session: Session, method: str, path: str, body: Any, content_type: str) -> str:
        params = [("fieldValidation", "Strict"), *([("force", "true")] if content_type == APPLY else [])]
        call = Call(path, params, method, {"content-type": content_type}, encode(body))
        made = len(session.changes)
        self.took(await routes.read(session, call))
        return "Done." if len(session.changes) > made else "Nothing changed: it was so already."

    async def _patch(
        self, session: Session, kind: str, name: str, patch: Any, type: str = "strategic"
    ) -> str:
        return await self._send(
            session, "PATCH", _path(session.backends.namespace, kind, name), patch, _PATCHES[type]
        )


class PatchResource(_Change):
    """Change part of a Kubernetes object, like `kubectl patch`. Running pods do not notice a changed
    ConfigMap or Secret that they read as variables."""

    kind: str
    name: str = Field(pattern=_NAME)
    patch: Values | list[Values] | str
    """An object, in which null removes a field; for the type json, a list of operations."""
    type: Literal["strategic", "merge", "json"] = "strategic"

    async def run(self, session: Session) -> str:
        patch = self.patch
        if isinstance(patch, str):
            patch = next(iter(await asyncio.to_thread(_documents, patch)), {})
        return await self._patch(
            session, self.kind, self.name, patch, "json" if isinstance(patch, list) else self.type
        )


class ApplyManifest(_Change):
    """Create or update Kubernetes objects, like `kubectl apply --server-side --force-conflicts`. Fields
    that others set and the manifest leaves out stay: remove those with patch_resource."""

    manifest: str = Field(max_length=_MANIFEST_CHARACTERS)
    """YAML or JSON, with --- between objects."""

    @classmethod
    async def intent(cls, session: Session, arguments: Values) -> Intent:
        with suppress(Failed, KeyError, TypeError):
            objects = await _objects(str(arguments.get("manifest"))[:_MANIFEST_CHARACTERS])
            return aimed("write", *map(name_in, objects[:_OBJECTS]))
        return Intent("write")

    async def run(self, session: Session) -> str:
        try:
            objects = await _objects(self.manifest)
            own = session.backends.namespace
            places = [
                (each["metadata"].get("namespace") or own, each["kind"], each["metadata"]["name"])
                for each in objects
            ]
        except (KeyError, TypeError, AttributeError):
            places = []
        if not 0 < len(places) <= _OBJECTS or not all(
            isinstance(part, str) and re.match(_NAME, part) for place in places for part in place
        ):
            raise Failed(400, f"Give 1 to {_OBJECTS} objects, each with apiVersion, kind and metadata.name.")
        lines: list[str] = []
        for place, each in zip(places, objects, strict=True):
            try:
                done = await self._send(session, "PATCH", _path(*place), each, APPLY)
            except (Failed, Refusal) as error:
                lines.append(f"{place[1]}/{place[2]}: {error}")
                raise type(error)(error.status, "\n".join(lines)) from None
            lines.append(f"{place[1]}/{place[2]}: {done}")
        return "\n".join(lines)


async def _objects(manifest: str) -> list[Any]:
    documents = await asyncio.to_thread(_documents, manifest)
    return [item for each in documents for item in (each["items"] if each["kind"] == "List" else [each])]


def _documents(text: str) -> list[Any]:
    try:
        return [json.loads(text)]
    except (ValueError, RecursionError):
        pass
    try:
        depth = 0
        for event in yaml.parse(text, _LOADER):
            depth += isinstance(event, yaml.CollectionStartEvent) - isinstance(event, yaml.CollectionEndEvent)
            # A few lines of aliases can stand for gigabytes.
            if isinstance(event, yaml.AliasEvent) or depth > _DEPTH:
                raise Failed(400, f"Write the YAML without aliases, and in at most {_DEPTH} levels.")
        return list(
            json.loads(json.dumps([each for each in yaml.load_all(text, _LOADER) if each], default=str))
        )
    except (yaml.YAMLError, ValueError, TypeError, RecursionError) as error:
        mark = getattr(error, "problem_mark", None)  # Not its message, which quotes what may be a Secret.
        where = f": see line {mark.line + 1}" if mark else ""
        raise Failed(400, f"This is not valid YAML{where}.") from None


class DeleteResource(_Change):
    """Delete one Kubernetes object by name, or those that match a selector, like `kubectl delete`."""

    kind: str
    name: str = Field(default="", pattern=r"^[^/]*$")
    selector: str = ""
    """A label selector, such as app.kubernetes.io/name=web."""

    @classmethod
    async def intent(cls, session: Session, arguments: Values) -> Intent:
        if (selector := arguments.get("selector")) and not arguments.get("name"):
            path = _path(session.backends.namespace, str(arguments.get("kind")))
            return Intent("write", selection=Call(path, [("labelSelector", str(selector))]))
        return await super().intent(session, arguments)

    async def run(self, session: Session) -> str:
        if bool(self.name) == bool(self.selector.strip()):
            raise Failed(400, "Give either a name or a selector.")
        names = [self.name]
        if not self.name:
            found = await self._get(session, self.kind, selector=self.selector)
            names = [each["metadata"]["name"] for each in found["items"]]
        if not 0 < len(names) <= _OBJECTS:
            raise Failed(400 if names else 404, f"{len(names)} objects match. It must be 1 to {_OBJECTS}.")
        for name in names:
            path = _path(session.backends.namespace, self.kind, name)
            await self._send(session, "DELETE", path, {"propagationPolicy": "Background"}, JSON)
        return f"Deleting {', '.join(names)}."


class ScaleWorkload(_Change):
    """Set how many pods a workload has, like `kubectl scale`."""

    name: str = Field(pattern=_NAME)
    replicas: int = Field(ge=0)
    kind: str = "deployment"

    async def run(self, session: Session) -> str:
        return await self._patch(
            session, self.kind, f"{self.name}/scale", {"spec": {"replicas": self.replicas}}, "merge"
        )


class RestartWorkload(_Change):
    """Replace a workload's pods, like `kubectl rollout restart`. It does not wait for the new ones."""

    name: str = Field(pattern=_NAME)
    kind: str = "deployment"

    async def run(self, session: Session) -> str:
        template = {"metadata": {"annotations": {RESTARTED: session.settings.now().isoformat()}}}
        return await self._patch(session, self.kind, self.name, {"spec": {"template": template}})


class RollbackDeployment(_Change):
    """Go back to an earlier pod template, like `kubectl rollout undo`. ConfigMaps and Secrets stay as they
    are. It does not wait for the new pods."""

    name: str = Field(pattern=_NAME)
    revision: int = Field(default=0, ge=0)
    """By default the one before the current."""

    async def run(self, session: Session) -> str:
        uid = (await self._get(session, "deployment", self.name))["metadata"]["uid"]
        templates = {
            int(number): each["spec"]["template"]
            for each in (await self._get(session, "replicasets"))["items"]
            if any(owner["uid"] == uid for owner in each["metadata"].get("ownerReferences", []))
            and (number := each["metadata"].get("annotations", {}).get(REVISION, "")).isdecimal()
        }
        revision = self.revision or max(sorted(templates)[:-1], default=0)
        if revision not in templates:
            raise Failed(404, f"There is no such revision. It has: {', '.join(map(str, sorted(templates)))}.")
        templates[revision]["metadata"]["labels"].pop("pod-template-hash", None)
        patch = [{"op": "replace", "path": "/spec/template", "value": templates[revision]}]
        return await self._patch(session, "deployment", self.name, patch, "json")
