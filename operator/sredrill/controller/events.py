"""Removes the routine Events of what no longer exists. Warnings stay until Kubernetes lets them expire."""

from contextlib import suppress

import httpx

from sredrill.infra.kube import Kube


async def forget(kube: Kube, namespace: str, uid: str) -> None:
    """Those of a deleted EvalRun or Incident: a dozen for each incident."""
    selector = f"involvedObject.uid={uid},source=sredrill,type=Normal"
    with suppress(httpx.HTTPError):  # they expire anyway
        await kube.request("DELETE", "Event", namespace=namespace, params={"fieldSelector": selector})


async def forget_agents(kube: Kube, namespace: str) -> None:
    # Events first, so that a Job which starts meanwhile does not look gone.
    events = await kube.find("Event", namespace)
    alive = {each["metadata"]["uid"] for kind in ("Job", "Pod") for each in await kube.find(kind, namespace)}
    for event in events:
        subject = event["involvedObject"]
        if (
            event.get("type") == "Normal"
            and subject.get("kind") in ("Job", "Pod")
            and subject.get("uid") not in alive
        ):
            await kube.delete("Event", event["metadata"]["name"], namespace)
