"""The step that saves a proven incident for `sredrill replay`, before any agent has touched it."""

import asyncio
import base64
from typing import get_args

from sredrill.api.application import Application, ApplicationSpec
from sredrill.api.base import Channel
from sredrill.api.grant import Backends
from sredrill.environments.frozen import file
from sredrill.environments.frozen.hiding import Hider, private_values
from sredrill.environments.frozen.model import Frozen, Key, Scene, Served
from sredrill.errors import Unmeasurable
from sredrill.gateway.exchange import BackendError, Refusal
from sredrill.gateway.recording import Unusable
from sredrill.incident.context import IncidentContext


async def freeze(context: IncidentContext) -> str:
    path = file.stored_at(context.run.id, context.spec.scenario, context.spec.repeat)
    files = context.services.store.files
    folder, _, name = path.rpartition("/")
    if context.sandbox.application.running:
        raise Unmeasurable("FreezeFailed", "A running release is not frozen: its Prometheus is not its own")
    if name not in await asyncio.to_thread(files.names, folder):
        try:
            content = await asyncio.to_thread(file.pack, await _take(context))
        except Unusable as error:
            raise Unmeasurable("FreezeFailed", f"The incident {error}") from None
        except (BackendError, Refusal) as error:
            raise Unmeasurable("FreezeFailed", f"The sandbox could not be read: {error}") from None
        await asyncio.to_thread(files.create, path, content)
    return f"Frozen as {path}"


async def _take(context: IncidentContext) -> Frozen:
    state, backends = context.state, await context.live.backends()
    private = await _private(context, backends)
    await context.services.host.ready()
    gateway = await context.services.host.gateway()
    async with gateway.granted(backends, list(get_args(Channel)), max_requests=0) as grant:
        cluster = await gateway.cluster(grant.id)
    hider = Hider(private, cluster.inventory)
    scene = Scene(
        since=state.opened_at,
        alerts=state.alerts,
        report=context.live.scenario.report,
        documents=backends.documents,
    )
    served = await Served.capture(grant, scene, cluster, hider)
    # After the capture, because it also checks that the fault is still on.
    facts = await context.live.observe()
    key = Key(facts=facts, scenario=context.written, application=_essentials(context))
    return Frozen(served, hider.key(key))


async def _private(context: IncidentContext, backends: Backends) -> list[str]:
    found = await context.services.kube.find("Secret", context.sandbox.namespace)
    contents = [
        {
            key: base64.b64decode(value).decode(errors="replace")
            for key, value in secret.get("data", {}).items()
        }
        for secret in found
        if secret.get("type") != "helm.sh/release.v1"
    ]
    aws = context.sandbox.application.aws
    return [
        *private_values(contents),
        *(secret.value for secret in (aws.secrets if aws else [])),
        *(
            str(fault.aws.parameters.get("SecretString", ""))
            for fault in context.live.scenario.faults
            if fault.aws
        ),
        backends.kubernetes_token or "",
        *([backends.repository.token] if backends.repository else []),
        *([backends.aws.access_key_id, backends.aws.secret_access_key] if backends.aws else []),
    ]


def _essentials(context: IncidentContext) -> Application:
    """Its values and its chart's address may hold passwords, and a replay has no use for them."""
    whole = context.live.application
    spec = ApplicationSpec(chart="frozen", roles=whole.spec.roles, health=whole.spec.health)
    return Application(metadata=whole.metadata, spec=spec)
