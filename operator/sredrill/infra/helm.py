"""One Helm release, driven through the `helm` program."""

import base64
import gzip
import json
import os
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from sredrill.api.base import Values
from sredrill.infra.commands import communicate
from sredrill.infra.kube import Kube, Object
from sredrill.infra.values import merged

_PENDING = "status in (pending-install,pending-upgrade,pending-rollback)"


class HelmError(Exception):
    """Helm failed. Often passing, as while a new RoleBinding takes effect."""


def includes(values: Values, part: Values) -> bool:
    return merged(values, part) == values


def without(values: Values, override: Values, before: Values) -> Values:
    """Undoes `merged(before, override)` in values that may have been changed further."""
    result = dict(values)
    for key, value in override.items():
        now, was = values.get(key), before.get(key)
        if isinstance(value, dict) and isinstance(now, dict):
            left = without(now, value, was if isinstance(was, dict) else {})
            if left or isinstance(was, dict):
                result[key] = left
                continue
        if key in before:
            result[key] = was
        else:
            result.pop(key, None)
    return result


def _decoded(secret: Object) -> Values:
    """What `helm get` reads, without starting Helm before and after every trial."""
    return dict(json.loads(gzip.decompress(base64.b64decode(base64.b64decode(secret["data"]["release"])))))


def _encoded(stored: Values) -> str:
    return base64.b64encode(base64.b64encode(gzip.compress(json.dumps(stored).encode()))).decode()


@dataclass(frozen=True)
class Release:
    kube: Kube
    name: str
    namespace: str
    chart: Path
    options: tuple[str, ...] = ("--force-conflicts",)
    """For upgrades and rollbacks."""

    async def install(self, values: Values) -> None:
        """Installs or upgrades. Never waits: a broken rollout may be just what was asked for."""
        await self._unlock()
        await self._helm(
            *("upgrade", self.name, str(self.chart), "--install", "--reset-values", "--values=-"),
            *("--skip-crds", "--history-max=0", *self.options),
            # A server-side apply refuses unknown fields anyway, and reading the schemas doubles Helm's work.
            *["--disable-openapi-validation"] * ("--force-conflicts" in self.options),
            stdin=json.dumps(values),
        )

    async def render(self, values: Values) -> str:
        arguments = "template", self.name, str(self.chart), "--values=-", "--skip-tests"
        return await self._helm(*arguments, stdin=json.dumps(values))

    async def rehearse(self, verb: Literal["install", "upgrade"], values: Values) -> Values:
        """The record that it would store, with the cluster's answers to `lookup` and `.Capabilities`."""
        output = await self._helm(
            *(verb, self.name, str(self.chart), "--values=-", *["--reset-values"] * (verb == "upgrade")),
            *(
                "--dry-run=server",
                "--disable-openapi-validation",
                "--no-hooks",
                "--skip-crds",
                "--output=json",
            ),
            stdin=json.dumps(values),
        )
        return dict(json.loads(output))

    async def override(self, values: Values) -> None:
        current = await self.values()
        if not includes(current, values) or not await self._is_settled():
            await self.install(merged(current, values))

    async def withdraw(self, override: Values, revision: int, keep: Values) -> None:
        """Gives an override's keys the values that they had at `revision`, apart from those in `keep`."""
        current = await self.values()
        wanted = merged(without(current, override, await self.values(revision)), keep)
        if wanted != current or not await self._is_settled():
            await self.install(wanted)
        if await self.values() != wanted:
            raise HelmError(f"Release {self.name} does not have the values that it was upgraded to")

    async def rollback(self, revision: int) -> None:
        wanted = await self.values(revision)
        newest, target = await self.stored(), await self.stored(revision)
        differs = any(newest.get(part) != target.get(part) for part in ("config", "manifest"))
        if differs or not await self._is_settled():
            await self._forget_unfinished_rollbacks(revision, target)
            await self._unlock()
            await self._helm("rollback", self.name, str(revision), "--history-max=0", *self.options)
        if await self.values() != wanted:
            raise HelmError(
                f"Release {self.name} does not have the values of revision {revision} after rollback"
            )

    async def revision(self) -> int:
        """The newest revision, whether or not it finished."""
        return max(await self._revisions(), default=0)

    async def values(self, revision: int | None = None) -> Values:
        """Those of the deployed revision, unless another is named."""
        # Helm supersedes the old revision before it calls the new one deployed, and may die in between.
        which = "status in (deployed,superseded)" if revision is None else f"version={revision}"
        return (await self._newest(which)).get("config") or {}

    async def stored(self, revision: int | None = None) -> Values:
        """Helm's own record of a revision, by default the newest."""
        return await (self._newest() if revision is None else self._newest(f"version={revision}"))

    async def history(self, since: int) -> list[tuple[dict[str, str], Values]]:
        """The labels and the record of that revision and each later one, oldest first."""
        found = await self._revisions()
        if since not in found:
            raise HelmError(f"Release {self.name} in {self.namespace} has no revision {since}")
        later = [found[number] for number in sorted(found) if number >= since]
        return [(secret["metadata"]["labels"], _decoded(secret)) for secret in later]

    async def rewrite(self, revision: int, stored: Values) -> None:
        for secret in (await self._revisions(f"version={revision}")).values():
            changes = {"data": {"release": _encoded(stored)}}
            await self.kube.patch("Secret", secret["metadata"]["name"], self.namespace, changes)

    async def _newest(self, *labels: str) -> Values:
        found = await self._revisions(*labels)
        if not found:
            raise HelmError(f"Release {self.name} in {self.namespace} has no such revision")
        return _decoded(found[max(found)])

    async def _is_settled(self) -> bool:
        """If not, the cluster may hold any part of the newest revision, whatever the values say."""
        found = await self._revisions()
        return bool(found[max(found)]["metadata"]["labels"]["status"] == "deployed")

    async def _revisions(self, *labels: str) -> dict[int, Object]:
        selector = ",".join(("owner=helm", f"name={self.name}", *labels))
        secrets = await self.kube.find("Secret", self.namespace, selector)
        return {int(secret["metadata"]["labels"]["version"]): secret for secret in secrets}

    async def _unlock(self) -> None:
        """A killed Helm leaves its revision pending, which blocks every later operation.

        It is marked failed rather than deleted, because nothing else lists the objects that it added.
        """
        for secret in (await self._revisions(_PENDING)).values():
            stored = _decoded(secret)
            stored["info"] |= {"status": "failed", "description": "Interrupted"}
            changes = {"metadata": {"labels": {"status": "failed"}}, "data": {"release": _encoded(stored)}}
            await self.kube.patch("Secret", secret["metadata"]["name"], self.namespace, changes)

    async def _forget_unfinished_rollbacks(self, revision: int, target: Values) -> None:
        """Helm removes what the newest revision has and the target lacks, which after these is nothing."""
        for number, secret in sorted((await self._revisions()).items(), reverse=True):
            stored = _decoded(secret)
            unfinished = stored["info"]["status"] in ("pending-rollback", "failed")
            if number <= revision or not unfinished or stored["manifest"] != target["manifest"]:
                return
            await self.kube.delete("Secret", secret["metadata"]["name"], self.namespace)

    async def _helm(self, *arguments: str, stdin: str = "") -> str:
        environment = {
            name: value for name, value in os.environ.items() if name.startswith(("KUBERNETES_", "PATH"))
        }
        # It lives for a second, of which threads and garbage collection would take a third.
        environment |= {"HOME": tempfile.gettempdir(), "GOGC": "400", "GOMAXPROCS": "1"}
        if self.kube.kubeconfig:
            environment["KUBECONFIG"] = self.kube.kubeconfig
        command = ("helm", *arguments, f"--namespace={self.namespace}")
        code, output, errors = await communicate(*command, env=environment, stdin=stdin.encode())
        if code:
            raise HelmError(f"helm {arguments[0]} {self.name} failed: {errors.strip()[-1000:]}")
        return output
