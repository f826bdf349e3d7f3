"""A sandbox whose revert cannot be verified is set aside for a person to look at, and everyone is told."""

from prometheus_client import Gauge

from sredrill.api.base import GROUP
from sredrill.errors import Unmeasurable
from sredrill.incident.context import IncidentContext
from sredrill.incident.status import log
from sredrill.infra.kube import Kube
from sredrill.infra.waiting import now
from sredrill.sandbox import namespaces

LABEL = f"{GROUP}/quarantined"
"""On the sandbox's namespaces. Its value is the Unix time."""
COUNT = Gauge("sredrill_quarantined_sandboxes", "Sandboxes in which a fault may still be on")


async def keep(context: IncidentContext) -> None:
    """Raises if there is a sandbox to keep. A running release is put back by whatever means remain."""
    kube, name = context.services.kube, context.status.resource.status.sandbox or ""
    if not await namespaces.intact(kube, name):
        return
    for namespace in await kube.find("Namespace", labels=f"{namespaces.LABEL}={name}"):
        labels = {"metadata": {"labels": {LABEL: f"{now().timestamp():.0f}"}}}
        await kube.patch("Namespace", namespace["metadata"]["name"], None, labels)
    message = (
        f"A fault may still be on in sandbox {name}, which is kept for you to look at. "
        f"To remove it: kubectl delete namespaces --selector={namespaces.LABEL}={name}"
    )
    await announce(context, "RevertUnverified", message)
    raise Unmeasurable("Quarantined", message)


async def announce(context: IncidentContext, reason: str, message: str) -> None:
    if context.status.resource.status.of("Quarantined") != "True":
        COUNT.inc()
        log.error("Quarantined: %s", message)
        await context.status.set("Quarantined", "True", reason, message)


async def sandboxes(kube: Kube) -> list[str]:
    """The newest first."""
    labels = [
        found["metadata"]["labels"]
        for found in await kube.find("Namespace", labels=f"{LABEL},{namespaces.LABEL}")
        if found["status"]["phase"] == "Active"
    ]
    since = {each[namespaces.LABEL]: each[LABEL] for each in labels}
    return sorted(since, key=since.__getitem__, reverse=True)
