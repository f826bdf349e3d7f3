"""Makes and removes the Job of one program."""

import httpx

from sredrill.agents import egress, manifests, pod
from sredrill.agents.assignment import Exit
from sredrill.agents.manifests import Launch
from sredrill.errors import Unmeasurable
from sredrill.infra.kube import Kube, KubeError, Object, find_all
from sredrill.infra.settings import Settings
from sredrill.infra.waiting import all_or_first_error, until


async def run(kube: Kube, settings: Settings, launch: Launch) -> Exit:
    """Joins the task's Job if there is one already. The caller removes it afterwards."""
    name = manifests.metadata(settings, launch.task)["name"]
    job = await pod.patiently("its Job", lambda: kube.get("Job", name, settings.agent_namespace))
    return await pod.Follower(kube, job or await _create(kube, settings, launch)).exit(launch.seconds)


async def _create(kube: Kube, settings: Settings, launch: Launch) -> Object:
    addresses = await egress.resolve(launch.allowed)
    parts = [
        egress.policy(settings, launch.task, launch.allowed, addresses),
        *manifests.secrets(settings, launch),
    ]
    try:
        await all_or_first_error(map(kube.apply, parts))  # first, so that no pod runs without its policy
        job = await kube.apply(manifests.job(settings, launch, addresses))
        # So that the copies of keys go with the Job, even if nobody is left to remove them.
        owner = {"apiVersion": "batch/v1", "kind": "Job"} | {k: job["metadata"][k] for k in ("name", "uid")}
        owned = {"metadata": {"ownerReferences": [owner]}}
        await all_or_first_error(
            kube.patch(part["kind"], part["metadata"]["name"], settings.agent_namespace, owned)
            for part in parts
        )
    except httpx.HTTPError as error:
        refused = isinstance(error, KubeError) and error.status in (400, 403, 404, 413, 422)
        reason = "AgentNotStarted" if refused else "AgentDisrupted"
        raise Unmeasurable(reason, f"Its Job could not be created: {error}") from None
    return job


async def remove(kube: Kube, settings: Settings, task: str) -> bool:
    """True if there was anything to remove."""
    namespace, labels = settings.agent_namespace, f"{manifests.LABEL}={task}"

    async def delete(*kinds: str) -> bool:
        found = await find_all(kube, kinds, namespace, labels)
        await all_or_first_error(
            kube.delete(each["kind"], each["metadata"]["name"], namespace) for each in found
        )
        return bool(found)

    async def stopped() -> bool | None:
        return await kube.watch("Pod", namespace, labels, lambda pods: not any(map(pod.is_running, pods)))

    had_pod = await delete("Pod")
    # The Job takes the policy with it, which must hold while the agent may still run.
    await until("the agent's pod to stop", stopped, seconds=30)
    had_job = await delete("Job")
    return await delete("Secret", "NetworkPolicy") or had_job or had_pod
