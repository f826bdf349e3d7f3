"""Reaches a cluster, and the operator in it."""

import asyncio
import contextlib
import os
import re
import shutil
from collections.abc import AsyncIterator, Coroutine
from pathlib import Path
from typing import Any, TypeVar

import httpx

from sredrill.errors import UserError
from sredrill.infra.kube import Kube
from sredrill.infra.programs import program
from sredrill.infra.settings import Settings
from sredrill.infra.waiting import Overdue

T = TypeVar("T")


def execute(command: Coroutine[Any, Any, T]) -> T:
    """Runs a command that talks to a cluster, and turns the cluster's refusals into plain errors."""
    try:
        return asyncio.run(command)
    except httpx.TransportError as error:
        raise UserError(f"The cluster does not answer ({error!r}). See `sredrill cluster status`.") from None
    except (httpx.HTTPError, Overdue) as error:
        raise UserError(str(error)) from None


async def connect(kubeconfig: Path | None) -> Kube:
    if kubeconfig is None:
        raise UserError("No cluster is running. Start one with `sredrill cluster up`, or pass --kubeconfig.")
    if not all(Path(part).is_file() for part in str(kubeconfig).split(os.pathsep)):
        raise UserError(
            f"The kubeconfig {kubeconfig} does not exist. Run `sredrill cluster up`, or name another."
        )
    try:
        return await Kube.connect(str(kubeconfig))
    except (ValueError, KeyError, TypeError) as error:
        raise UserError(f"The kubeconfig {kubeconfig} names no usable cluster: {error!r}") from None


async def operator_namespace(kube: Kube) -> str:
    found = await kube.find("Deployment", labels="app.kubernetes.io/name=sredrill")
    if not found:
        raise UserError(
            "sredrill is not installed on this cluster. Run `sredrill cluster up`, or install its chart."
        )
    return str(found[0]["metadata"]["namespace"])


async def settings_of(kube: Kube, home: str) -> Settings:
    found = await kube.get("ConfigMap", "settings", home)
    if not found:
        raise UserError(f"sredrill is not installed in namespace {home!r}.")
    return Settings.model_validate_json(found["data"]["settings.json"])


async def kubectl(kube: Kube, *arguments: str, stderr: int) -> asyncio.subprocess.Process:
    return await asyncio.create_subprocess_exec(
        shutil.which("kubectl") or program("kubectl"),
        *arguments,
        env=os.environ | {"KUBECONFIG": kube.kubeconfig or ""},
        stdout=asyncio.subprocess.PIPE,
        stderr=stderr,
    )


@contextlib.asynccontextmanager
async def port_forward(kube: Kube, namespace: str, target: str, port: int) -> AsyncIterator[int]:
    """Yields a port on 127.0.0.1 that leads to `target`, such as `service/gateway`."""
    arguments = ("port-forward", f"--namespace={namespace}", "--address=127.0.0.1", target, f":{port}")
    process = await kubectl(kube, *arguments, stderr=asyncio.subprocess.STDOUT)
    try:
        assert process.stdout
        try:
            async with asyncio.timeout(60):
                said = (await process.stdout.readline()).decode()
        except TimeoutError:
            said = "kubectl said nothing for 60s"
        if not (listening := re.match(r"Forwarding from 127\.0\.0\.1:(\d+)", said)):
            raise UserError(f"Could not port-forward to {target} in {namespace}: {said.strip()}")
        # kubectl prints a line for each connection, and would block on a full pipe.
        draining = asyncio.create_task(process.stdout.read())
        yield int(listening[1])
        draining.cancel()
    finally:
        if process.returncode is None:
            process.kill()
        await process.wait()
