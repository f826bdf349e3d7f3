"""Writes to the application's objects.

Each is first tried as a dry run. That gives the object as it would be stored, whatever the kind of patch or
encoding, for the rules to judge and for the hidden fields to be put back into.
"""

import json
import re
from copy import deepcopy
from dataclasses import replace
from typing import Any

import jsonpatch
import jsonpointer

from sredrill.api.base import Values
from sredrill.gateway import changes, harness_words
from sredrill.gateway.channels.kubernetes import hidden, history, rules
from sredrill.gateway.channels.kubernetes.objects import View
from sredrill.gateway.channels.kubernetes.policy import Action
from sredrill.gateway.channels.kubernetes.statuses import not_found, wording
from sredrill.gateway.exchange import JSON, BackendError, Call, Refusal, Reply, encode, json_reply
from sredrill.gateway.sessions import Session

JSON_PATCH = "application/json-patch+json"
APPLY = "application/apply-patch+yaml"
_OPTIONS = ("fieldValidation", "force", "gracePeriodSeconds", "propagationPolicy")
_TRIES = 5
_OPERATIONS, _COPIES = 500, 4
"""In one JSON patch. Each copy can double the object."""
_POD_SECURITY = re.compile(r'would violate PodSecurity.*?(?=(?<!\\)"(?:,|$))')


class _Rejected(Exception):
    def __init__(self, reply: Reply) -> None:
        self.reply = reply


async def write(session: Session, call: Call, action: Action, recorded_as: str = "") -> Reply:
    """For an action to which the policy has no objection."""
    if bool(action.name) == (action.verb == "create") or not action.namespace:
        raise Refusal(405, "change one object at a time, by its namespace and name")
    if action.namespace != session.backends.namespace:
        missing = Action("get", plural="namespaces", name=action.namespace)
        return not_found(action if action.name else missing)
    try:
        return await changes.alone(session, _Write(session, call, action, recorded_as).run)
    except _Rejected as rejection:
        return rejection.reply


class _Write:
    def __init__(self, session: Session, call: Call, action: Action, recorded_as: str) -> None:
        self._session, self._call, self._action, self._recorded_as = session, call, action, recorded_as
        self._access = changes.access(session)
        self._type = call.headers.get("content-type", JSON).partition(";")[0].strip().lower()
        self._dry = any(name == "dryRun" for name, _ in call.params)
        root = f"/apis/{action.group}" if action.group else "/api"
        self._path = f"{root}/{action.version}/namespaces/{action.namespace}/{action.plural}/{action.name}"

    async def run(self) -> Reply:
        action = self._action
        self._check_name(action.name)
        for tries_left in reversed(range(_TRIES)):
            before = await self._current() if action.name else None
            if action.name and before is None and (self._type != APPLY or action.subresource):
                return not_found(action)
            try:
                if action.verb == "delete" or action.subresource:
                    return await self._pass_on(before)
                return await self._store(before)
            except _Rejected as rejection:
                # A controller wrote in between. That is no conflict for a patch, which names no version.
                if not tries_left or "has been modified" not in rejection.reply.text:
                    raise
        raise AssertionError

    def _check_name(self, name: str) -> None:
        if harness_words.find(name):
            if self._action.verb == "create" or self._type == APPLY:
                raise self._forbidden("this name is not available")
            raise _Rejected(not_found(self._action))
        if (self._action.plural, name) in rules.ISOLATION:
            raise self._forbidden(f"{name} belongs to the platform, and you cannot change it")

    def _forbidden(self, reason: str) -> Refusal:
        return Refusal(403, f"{self._action.qualified} is forbidden: {reason}")

    async def _current(self) -> Values | None:
        found = await self._send(Call(self._path), missing_ok=True)
        return found.json() if found.ok else None

    async def _pass_on(self, before: Values | None) -> Reply:
        """Deleting and scaling make nothing that a rule speaks of."""
        action = self._action
        call = replace(self._call, path=f"{self._path}/{action.subresource}")
        if action.verb == "delete" and self._dry:  # Or the API server would go by the body alone.
            call = replace(call, body=b"")
        try:
            done = await self._send(call, dry=self._dry)
        except BackendError:
            self._record_outcome(before, await self._current())
            raise
        try:  # Only the outcome tells a dry run that was asked for in the body.
            after = await self._current()
        except BackendError:
            assert before
            scaled = before | {"spec": before.get("spec", {}) | {"replicas": 0} | done.json().get("spec", {})}
            after = scaled if action.subresource else None
        self._record_outcome(before, after)
        if after and after["metadata"].get("deletionGracePeriodSeconds", 0) > rules.GRACE_SECONDS:
            # Or the pod would outlive its sandbox. A second deletion can shorten the wait.
            sooner = [("gracePeriodSeconds", str(rules.GRACE_SECONDS))]
            await self._send(Call(self._path, sooner, "DELETE"), missing_ok=True)
        return self._reply(done)

    def _record_outcome(self, before: Values | None, after: Values | None) -> None:
        assert before
        if after and self._action.verb == "delete":
            marks = [
                (each["metadata"]["uid"], each["metadata"].get("deletionTimestamp"))
                for each in (before, after)
            ]
            after = before if marks[0] == marks[1] else None
        history.record(self._session, before, after)

    async def _store(self, before: Values | None) -> Reply:
        call = replace(self._call, path=self._path)
        shown = before and self._shown(before)
        if before and self._type == JSON_PATCH:
            # Applied here, where its `test` and `copy` find nothing that is hidden.
            if self._action.plural == "secrets":
                raise self._forbidden("change a Secret with a merge patch")
            call = self._put(_restored(before, shown, _patched(shown, call.body)))
        tried = await self._send(call, dry=True)
        proposed = _without_managers(tried.json())
        wanted = _restored(before, shown, proposed) if before and proposed["kind"] != "Secret" else proposed
        self._check_name(wanted["metadata"]["name"])
        if reason := rules.objection(self._access, before, wanted):
            raise self._forbidden(hidden.told(reason))
        # For a workload the API server only warns, and then refuses each of its pods.
        if violation := _POD_SECURITY.search(tried.headers.get("warning", "")):
            raise self._forbidden(hidden.told(violation[0].replace('\\"', '"')))
        if self._dry:
            return self._reply(replace(tried, body=encode(wanted)))
        try:
            done = await self._send(call if wanted == proposed else self._put(wanted))
        except BackendError:
            history.record(self._session, before, wanted, self._recorded_as, changes.UNCONFIRMED)
            raise
        history.record(self._session, before, done.json(), self._recorded_as)
        return self._reply(done)

    def _put(self, wanted: Any) -> Call:
        params = [(name, value) for name, value in self._call.params if name != "force"]
        return Call(self._path, params, "PUT", {"content-type": JSON}, encode(wanted))

    async def _send(self, call: Call, *, dry: bool = False, missing_ok: bool = False) -> Reply:
        params = [(name, value) for name, value in call.params if name in _OPTIONS]
        if call.method not in ("GET", "DELETE"):
            params.append(("fieldManager", dict(call.params).get("fieldManager") or "oncall"))
        found = await self._session.fetch(
            self._session.settings.kubernetes_url,
            call.path.rstrip("/"),
            params + ([("dryRun", "All")] if dry else []),
            method=call.method,
            headers={
                "authorization": f"Bearer {self._access.kubernetes_token}",
                "accept": JSON,
                "content-type": call.headers.get("content-type", JSON),
            },
            body=call.body,
        )
        if found.ok or (missing_ok and found.status == 404):
            return found
        if found.status in (401, 503, 504):
            raise BackendError.answering("The API server", found, call.path)
        failure = found.json() if found.content_type.startswith(JSON) else {"message": found.text}
        message = hidden.told(str(failure.get("message", "")))
        if found.status == 403 or "ValidatingAdmissionPolicy" in message:
            raise Refusal(403, message)
        raise _Rejected(wording(found.status, message, failure.get("reason", "")))

    def _shown(self, found: Values) -> Values:
        if found["kind"] == "Secret":  # An annotation may hold the values too.
            kept = ("name", "namespace", "uid", "resourceVersion", "creationTimestamp")
            metadata = {key: value for key, value in found["metadata"].items() if key in kept}
            return {"apiVersion": "v1", "kind": "Secret", "metadata": metadata, "type": found["type"]}
        view = View(self._action.plural, self._action.namespace, lambda _: True)
        return view.document(deepcopy(found)) or {}

    def _reply(self, done: Reply) -> Reply:
        found = done.json()
        reply = json_reply(found if found["kind"] == "Status" else self._shown(found), done.status)
        warning = done.headers.get("warning", "")  # such as of a misspelt field
        passed = warning and warning.isascii() and hidden.told(warning) == warning
        return replace(reply, echo=True, headers={"warning": warning} if passed else {})


def _without_managers(found: Values) -> Values:
    """The API server keeps the stored ones where a write has none."""
    return found | {
        "metadata": {key: value for key, value in found["metadata"].items() if key != "managedFields"}
    }


def _restored(before: Values, shown: Values | None, given: Any) -> Any:
    return hidden.restored(_without_managers(before), shown, given)


def _patched(shown: Values | None, body: bytes) -> Any:
    try:
        operations = json.loads(body)
        if len(operations) > _OPERATIONS or sum(each["op"] == "copy" for each in operations) > _COPIES:
            raise Refusal(413, f"a JSON patch may have {_OPERATIONS} operations, of which {_COPIES} copy")
        for operation in operations:
            # The API server lets `replace` make a missing member, and `kubectl rollout undo` relies on it.
            if operation["op"] == "replace" and operation["path"] == "/metadata/annotations":
                operation["op"] = "add"
        return jsonpatch.apply_patch(shown, operations)
    except (jsonpatch.JsonPatchException, jsonpointer.JsonPointerException) as error:
        raise _Rejected(
            wording(422, f"the JSON patch does not apply: {str(error)[:200]}", "Invalid")
        ) from None
    except (ValueError, TypeError, LookupError, AttributeError, RecursionError):
        raise _Rejected(wording(400, "a JSON patch is a list of operations, each with op and path")) from None
