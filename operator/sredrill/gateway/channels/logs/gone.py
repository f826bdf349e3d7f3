"""The logs of pods that are gone: `/logs/gone` lists the pods, and `/logs/gone/POD` gives one's log."""

import re
from datetime import UTC

from sredrill.gateway.channels.changes import archive
from sredrill.gateway.channels.changes.archive import GonePod
from sredrill.gateway.channels.kubernetes import selectors
from sredrill.gateway.channels.kubernetes.policy import enabled
from sredrill.gateway.exchange import Call, Refusal, Reply, text_reply
from sredrill.gateway.sessions import Session


async def pods(session: Session, selector: str) -> list[GonePod]:
    """The last to go comes first."""
    selects = selectors.parse(selector)
    return [pod for pod in reversed(await archive.gone_pods(session)) if selects(pod.labels)]


def title(pod: GonePod) -> str:
    caveat = "" if pod.complete else "; its last seconds may be missing"
    return f"{pod.name} (gone since {pod.gone_at.astimezone(UTC):%Y-%m-%dT%H:%M:%SZ}{caveat})"


async def log(session: Session, pod: GonePod, container: str, timestamps: bool = False) -> Reply:
    if (container := container or next(iter(pod.containers), "")) not in pod.containers:
        return text_reply(f"Pod {pod.name} had only these containers: {', '.join(pod.containers)}.", 400)
    text = await archive.log(session, pod, container)
    return text_reply(text if timestamps else re.sub(r"(?m)^\S+ ", "", text))


async def read(session: Session, call: Call) -> Reply:
    folder, _, name = call.path.strip("/").partition("/")
    if call.method != "GET" or folder != "gone":
        raise Refusal(403, "Only these can be read: /logs/gone and /logs/gone/POD.")
    if session.backends.gone_pods is None:
        return text_reply("The logs of pods that are gone are not kept here.\n", 404)
    found = await pods(session, call.param("labelSelector"))
    if not name:
        return text_reply("".join(f"{pod.uid} {title(pod)} {','.join(pod.containers)}\n" for pod in found))
    # A StatefulSet's pods share a name, and only the uid leads to an earlier one.
    if not (pod := next((each for each in found if name in (each.name, each.uid)), None)):
        return text_reply("No pod of that name is gone.\n", 404)
    return await log(session, pod, call.param("container"), enabled(call, "timestamps"))
