"""Container logs, with the kubelet's options."""

from datetime import datetime

from sredrill.api.base import Values
from sredrill.api.snapshot import ClusterSnapshot
from sredrill.gateway.channels.kubernetes.policy import enabled
from sredrill.gateway.channels.kubernetes.snapshot.objects import number
from sredrill.gateway.channels.kubernetes.statuses import wording
from sredrill.gateway.exchange import Call, Refusal, Reply


def containers(pod: Values) -> list[str]:
    lists = ("initContainers", "containers", "ephemeralContainers")
    return [container["name"] for name in lists for container in pod["spec"].get(name, [])]


def read(cluster: ClusterSnapshot, pod: Values, call: Call) -> Reply:
    """A followed log ends at once, as that of a container which has stopped does."""
    name, own = pod["metadata"]["name"], [each["name"] for each in pod["spec"]["containers"]]
    container, previous = call.param("container"), enabled(call, "previous")
    if not container and len(own) > 1:
        choices = " ".join(containers(pod))
        return wording(400, f"a container name must be specified for pod {name}, choose one of: [{choices}]")
    if (container := container or own[0]) not in containers(pod):
        return wording(400, f"container {container} is not valid for pod {name}")
    wanted = (pod["metadata"]["namespace"], name, container, previous)
    log = next(
        (it for it in cluster.logs if (it.namespace, it.pod, it.container, it.previous) == wanted), None
    )
    if log is None and previous:
        return wording(400, f'previous terminated container "{container}" in pod "{name}" not found')
    if log and log.status != 200:
        return wording(log.status, log.text)
    return Reply(_part(log.text if log else "", cluster.at, call))


def _part(text: str, at: datetime, call: Call) -> bytes:
    tail, limit, since = number(call, "tailLines"), number(call, "limitBytes"), _since(at, call)
    if (tail or 0) < 0 or (limit is not None and limit < 1):
        raise Refusal(422, "tailLines must be 0 or more, and limitBytes 1 or more")
    *whole, rest = text.split("\n")
    lines = [line + "\n" for line in whole] + ([rest] if rest else [])
    if tail is not None:
        lines = lines[max(0, len(lines) - tail) :]
    if since is not None:
        lines = [line for line in lines if _seconds(line.partition(" ")[0], since) >= since]
    if not enabled(call, "timestamps"):
        lines = [line.partition(" ")[2] for line in lines]
    return "".join(lines).encode(errors="replace")[:limit]


def _seconds(stamp: str, otherwise: float) -> float:
    try:
        return datetime.fromisoformat(stamp).timestamp()
    except ValueError:
        return otherwise


def _since(at: datetime, call: Call) -> float | None:
    seconds, stamp = number(call, "sinceSeconds"), call.param("sinceTime")
    if seconds is not None and (seconds < 1 or stamp):
        raise Refusal(422, "sinceSeconds must be 1 or more, and cannot go with sinceTime")
    if not stamp:
        return None if seconds is None else at.timestamp() - seconds
    if (found := _seconds(stamp, -1)) == -1:
        raise Refusal(400, "sinceTime must be a time such as 2026-01-31T09:00:00Z")
    return found
