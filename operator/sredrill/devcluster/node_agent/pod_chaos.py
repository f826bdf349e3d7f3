"""pod-kill, container-kill and pod-failure."""

from sredrill.devcluster.images.oci import REGISTRY
from sredrill.devcluster.node_agent.api import Api
from sredrill.devcluster.node_agent.experiments import INJECTED, NOT_INJECTED, Experiment, Failed
from sredrill.devcluster.node_agent.work import command
from sredrill.infra.kube import Object
from sredrill.scenarios.chaos_specs import PodChaos

_PAUSE_IMAGE = "gcr.io/google-containers/pause:latest"
CTR = ("ctr", "--namespace", "k8s.io")


async def running_container(api: Api, record_id: str) -> str:
    """The runtime's id for `namespace/pod/container`."""
    key, _, name = record_id.rpartition("/")
    pod = await api.request("GET", "Pod", key)
    for container in pod["status"].get("containerStatuses", []):
        if container["name"] == name and "running" in container["state"]:
            return str(container["containerID"].partition("://")[2])
    raise Failed(f"container {record_id} is not running")


async def _provide_pause_image() -> None:
    """The node can pull nothing, so its own pause image takes upstream's name."""
    images = (await command(*CTR, "images", "list", "--quiet")).split()
    if _PAUSE_IMAGE not in images:
        own = next(image for image in images if image.startswith(f"{REGISTRY}/busybox:"))
        await command(*CTR, "images", "tag", own, _PAUSE_IMAGE)


async def apply(experiment: Experiment[PodChaos], record: Object) -> str:
    api, spec = experiment.api, experiment.spec
    if spec.action == "pod-kill":
        await api.request("DELETE", "Pod", record["id"], {"gracePeriodSeconds": spec.grace_period})
    elif spec.action == "container-kill":
        await command(
            *CTR, "tasks", "kill", "--signal", "SIGKILL", await running_container(api, record["id"])
        )
    else:
        await _provide_pause_image()
        pod = await api.request("GET", "Pod", record["id"])
        await api.request("PATCH", "Pod", record["id"], swap_images(pod, experiment.key, paused=True))
    return INJECTED


async def recover(experiment: Experiment[PodChaos], record: Object) -> str:
    if not experiment.spec.one_shot and (pod := await experiment.api.get("Pod", record["id"])):
        await experiment.api.request(
            "PATCH", "Pod", record["id"], swap_images(pod, experiment.key, paused=False)
        )
    return NOT_INJECTED


def swap_images(pod: Object, experiment: str, *, paused: bool) -> Object:
    """A merge patch. While the pod is paused, annotations hold its own images."""
    saved = pod["metadata"].get("annotations", {})
    annotations: dict[str, str | None] = {}
    spec: dict[str, list[Object]] = {}
    for field, sort in (("containers", "normal"), ("initContainers", "init")):
        for container in pod["spec"].get(field, []):
            short = f"{container['name']}-{sort}"
            full = f"chaos-mesh-{experiment.partition('/')[2]}-pod-failure-{short}-image"
            key, image = full if len(full) <= 63 else short, container["image"]
            if paused and key not in saved:
                annotations[key], image = image, _PAUSE_IMAGE
            elif not paused and key in saved:
                annotations[key], image = None, saved[key]
            spec.setdefault(field, []).append(container | {"image": image})
    return {"metadata": {"annotations": annotations}, "spec": spec}
