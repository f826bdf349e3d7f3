"""The step that saves a proven incident for `sredrill replay`, before any agent has touched it."""

import asyncio
import base64
from typing import get_args

from sredrill.api.application import Application, ApplicationSpec
from sredrill.api.base import Channel
from sredrill.api.grant import Backends
from sredrill.controller import trials
from sredrill.controller.drill import Drill
from sredrill.errors import Unmeasurable
from sredrill.frozen import capture, file
from sredrill.frozen.git import GitError
from sredrill.frozen.hiding import Hider, private_values
from sredrill.frozen.model import Frozen, Key, Scene
from sredrill.gateway.exchange import BackendError, Refusal


async def freeze(drill: Drill) -> str:
    path = file.stored_at(drill.run.id, drill.spec.scenario, drill.spec.repeat)
    files = drill.context.store.files
    folder, _, name = path.rpartition("/")
    if drill.sandbox.application.running:
        raise Unmeasurable("FreezeFailed", "A running release is not frozen: its Prometheus is not its own")
    if name not in await asyncio.to_thread(files.names, folder):
        try:
            content = await asyncio.to_thread(file.pack, await _take(drill))
        except file.Unusable as error:
            raise Unmeasurable("FreezeFailed", f"The incident {error}") from None
        except (BackendError, Refusal, GitError) as error:
            raise Unmeasurable("FreezeFailed", f"The sandbox could not be read: {error}") from None
        await asyncio.to_thread(files.create, path, content)
    return f"Frozen as {path}"


async def _take(drill: Drill) -> Frozen:
    notes, backends = drill.notes, await drill.backends()
    private = await _private(drill, backends)
    await drill.context.await_gateway()
    gateway = await drill.context.gateway()
    async with gateway.granted(backends, list(get_args(Channel)), max_requests=0) as grant:
        cluster = await gateway.cluster(grant.id)
    hider = Hider(private, cluster.inventory)
    scene = Scene(
        since=notes.opened_at,
        alerts=notes.alerts,
        report=drill.scenario.report,
        documents=backends.documents,
    )
    served = await capture.take(grant, scene, cluster, hider)
    # After the capture, because it also checks that the fault is still on.
    facts = await trials.observe(drill)
    key = Key(facts=facts, scenario=drill.written, application=_outline(drill))
    return Frozen(served, hider.key(key))


async def _private(drill: Drill, backends: Backends) -> list[str]:
    found = await drill.context.kube.find("Secret", drill.sandbox.namespace)
    contents = [
        {
            key: base64.b64decode(value).decode(errors="replace")
            for key, value in secret.get("data", {}).items()
        }
        for secret in found
        if secret.get("type") != "helm.sh/release.v1"
    ]
    aws = drill.sandbox.application.aws
    return [
        *private_values(contents),
        *(secret.value for secret in (aws.secrets if aws else [])),
        *(str(fault.aws.parameters.get("SecretString", "")) for fault in drill.scenario.faults if fault.aws),
        backends.kubernetes_token,
        *([backends.repository.token] if backends.repository else []),
        *([backends.aws.access_key_id, backends.aws.secret_access_key] if backends.aws else []),
    ]


def _outline(drill: Drill) -> Application:
    """Its values and its chart's address may hold passwords, and a replay has no use for them."""
    whole = drill.run.applications[drill.scenario.application]
    spec = ApplicationSpec(chart="frozen", roles=whole.spec.roles, health=whole.spec.health)
    return Application(metadata=whole.metadata, spec=spec)
