"""The Kubernetes API as plain dictionaries.

kr8s does the login and the transport. This adds what it leaves out: a timeout on every request, server-side
apply, and a difference between "not there" and "could not ask".
"""

import asyncio
import base64
import json
from collections.abc import Callable, Iterable
from contextlib import suppress
from typing import Any, Self, TypeVar

import httpx
import kr8s
import kr8s.asyncio

from sredrill.api.base import SecretKey
from sredrill.errors import UserError

Object = dict[str, Any]
T = TypeVar("T")

_GROUPS = {
    "v1": "ConfigMap Endpoints Event LimitRange Namespace Node PersistentVolumeClaim Pod ResourceQuota "
    "Secret Service ServiceAccount",
    "apps/v1": "DaemonSet Deployment ReplicaSet StatefulSet",
    "autoscaling/v2": "HorizontalPodAutoscaler",
    "batch/v1": "CronJob Job",
    "coordination.k8s.io/v1": "Lease",
    "networking.k8s.io/v1": "Ingress NetworkPolicy",
    "policy/v1": "PodDisruptionBudget",
    "rbac.authorization.k8s.io/v1": "Role RoleBinding",
    "sredrill.dev/v1alpha1": "Agent Application EvalRun Incident JudgePanel Scenario",
}
_VERSIONS = {kind: version for version, kinds in _GROUPS.items() for kind in kinds.split()}
_PLURALS = {"Endpoints": "endpoints", "Ingress": "ingresses", "NetworkPolicy": "networkpolicies"}
_MAX_WATCHES = 32
"""Each holds one of the client's 100 connections, which every other request needs too."""
_WATCH_SECONDS = 20


class KubeError(httpx.HTTPError):
    """The API server refused. An HTTP error, so that waits treat it like any other."""

    def __init__(self, status: int, message: str) -> None:
        super().__init__(message)
        self.status = status


def _plural(kind: str) -> str:
    return _PLURALS.get(kind, kind.lower() + "s")


def new_object(kind: str, name: str, namespace: str, labels: Object | None = None, **fields: Any) -> Object:
    metadata = {"name": name, "namespace": namespace, **({"labels": labels} if labels else {})}
    return {"kind": kind, "metadata": metadata, **fields}


class Kube:
    def __init__(self, api: kr8s.asyncio.Api, kubeconfig: str | None) -> None:
        self.api = api
        self.kubeconfig = kubeconfig
        """None inside the cluster, where the pod's service account is used."""
        self._watches = 0

    @classmethod
    async def connect(cls, kubeconfig: str | None = None) -> Self:
        if kubeconfig is None:
            account = "/var/run/secrets/kubernetes.io/serviceaccount"
            return cls(await kr8s.asyncio.api(kubeconfig=False, serviceaccount=account), None)  # type: ignore[arg-type]
        return cls(await kr8s.asyncio.api(kubeconfig=kubeconfig), kubeconfig)

    async def request(
        self,
        method: str,
        kind: str,
        name: str = "",
        namespace: str | None = None,
        *,
        body: Object | list[Object] | None = None,
        content_type: str = "application/json",
        params: dict[str, str] | None = None,
    ) -> httpx.Response:
        """`name` may end in a subresource, such as `web/log`."""
        plural = _plural(kind)
        try:
            async with self.api.call_api(
                method,
                version=_VERSIONS[kind],
                namespace=namespace,
                url=f"{plural}/{name}" if name else plural,
                params=params,
                content=None if body is None else json.dumps(body),
                headers={"Content-Type": content_type},
                timeout=30,
                raise_for_status=False,
            ) as response:
                pass
        except kr8s.APITimeoutError as error:
            raise KubeError(504, f"The API server did not answer {method} {plural}") from error
        if response.status_code == 401:  # the pod's token was rotated: the caller's next try uses the new one
            await self.api.reauthenticate()
            await self.api._create_session()
        if response.is_error:
            is_status = response.headers.get("content-type") == "application/json"
            raise KubeError(response.status_code, response.json()["message"] if is_status else response.text)
        return response

    async def get(self, kind: str, name: str, namespace: str | None = None) -> Object | None:
        try:
            return dict((await self.request("GET", kind, name, namespace)).json())
        except KubeError as error:
            if error.status == 404:
                return None
            raise

    async def find(self, kind: str, namespace: str | None = None, labels: str = "") -> list[Object]:
        """Lists a kind; in every namespace if none is given."""
        response = await self.request("GET", kind, namespace=namespace, params={"labelSelector": labels})
        return [{"apiVersion": _VERSIONS[kind], "kind": kind, **item} for item in response.json()["items"]]

    async def watch(
        self, kind: str, namespace: str, labels: str, check: Callable[[list[Object]], T | None]
    ) -> T | None:
        """The first truthy result of `check`, which is shown the objects now and after each change.

        None once the watch ends, breaks or cannot be had. Call it through `until`, which then looks again.
        """
        params = {"labelSelector": labels}
        listed = (await self.request("GET", kind, namespace=namespace, params=params)).json()
        found = {item["metadata"]["uid"]: item for item in listed["items"]}
        if (result := check(list(found.values()))) or self._watches >= _MAX_WATCHES:
            return result
        since = {"resourceVersion": listed["metadata"]["resourceVersion"], "timeoutSeconds": _WATCH_SECONDS}
        self._watches += 1
        try:
            with suppress(httpx.HTTPError, kr8s.APITimeoutError):
                async with self.api.call_api(
                    version=_VERSIONS[kind],
                    namespace=namespace,
                    url=_plural(kind),
                    params={**params, "watch": "1", **since},
                    timeout=_WATCH_SECONDS + 5,
                    raise_for_status=False,
                    stream=True,
                ) as response:
                    if response.is_error:  # kr8s would try to send it again if this were raised
                        return None
                    pending = b""
                    # Not aiter_lines, which also splits at characters that JSON leaves as they are.
                    async for chunk in response.aiter_bytes():
                        *lines, pending = (pending + chunk).split(b"\n")
                        for event in map(json.loads, lines):
                            if event["type"] == "ERROR":
                                return None
                            uid = event["object"]["metadata"]["uid"]
                            found[uid] = event["object"]
                            if event["type"] == "DELETED":
                                del found[uid]
                            if result := check(list(found.values())):
                                return result
        finally:
            self._watches -= 1
        return None

    async def apply(self, manifest: Object) -> Object:
        """Creates or updates. `apiVersion` may be left out."""
        kind, metadata = manifest["kind"], manifest["metadata"]
        response = await self.request(
            "PATCH",
            kind,
            metadata["name"],
            metadata.get("namespace"),
            body={"apiVersion": _VERSIONS[kind], **manifest},
            content_type="application/apply-patch+yaml",
            params={"fieldManager": "deployer", "force": "true", "fieldValidation": "Strict"},
        )
        return dict(response.json())

    async def patch(self, kind: str, name: str, namespace: str | None, changes: Object) -> None:
        await self.request(
            "PATCH", kind, name, namespace, body=changes, content_type="application/merge-patch+json"
        )

    async def delete(self, kind: str, name: str, namespace: str | None = None) -> None:
        """Starts the deletion, of dependents too. Fine if the object is gone already."""
        try:
            await self.request("DELETE", kind, name, namespace, body={"propagationPolicy": "Background"})
        except KubeError as error:
            if error.status != 404:
                raise

    async def secret(self, reference: SecretKey, namespace: str) -> str:
        found = await self.get("Secret", reference.name, namespace)
        if found is None or reference.key not in found.get("data", {}):
            missing = "does not exist" if found is None else f"has no key {reference.key!r}"
            raise UserError(
                f"Secret {reference.name!r} in namespace {namespace!r} {missing}. Create it with: kubectl -n "
                f"{namespace} create secret generic {reference.name} --from-literal={reference.key}=VALUE"
            )
        return base64.b64decode(found["data"][reference.key]).decode().strip()


async def find_all(kube: Kube, kinds: Iterable[str], namespace: str, labels: str = "") -> list[Object]:
    lists = await asyncio.gather(*(kube.find(kind, namespace, labels) for kind in kinds))
    return [item for items in lists for item in items]
