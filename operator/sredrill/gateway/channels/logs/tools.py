"""The tool for pods' logs, which it reads from Kubernetes."""

import asyncio

from pydantic import Field

from sredrill.api.base import Values
from sredrill.gateway.channels.changes.archive import GonePod
from sredrill.gateway.channels.kubernetes import routes as kubernetes
from sredrill.gateway.channels.kubernetes.tools import EVERYWHERE, NAME, Namespaced, path_of
from sredrill.gateway.channels.logs import gone
from sredrill.gateway.exchange import Call, Params, Refusal, Reply
from sredrill.gateway.sessions import Session
from sredrill.gateway.tool import Failed, message_of

_SEARCHED_LINES = 5000
_PODS = 50
_GONE_PODS = 20


class GetLogs(Namespaced):
    """The newest log lines of a pod, of the pods that match a selector, or of all pods. Pods that are
    gone are included and marked, where their logs are kept."""

    channels = ("logs",)
    pod: str = Field(default="", pattern=NAME)
    """A pod's name, or its beginning."""
    selector: str = ""
    """A label selector, such as app.kubernetes.io/name=web."""
    container: str = ""
    """By default each pod's main container."""
    previous: bool = False
    """The log from before the last restart."""
    tail: int = Field(default=200, ge=1, le=_SEARCHED_LINES)
    """Lines for each pod."""
    contains: str = ""
    """Only lines with this text, in any case, among each pod's last 5000."""

    async def run(self, session: Session) -> str:
        listing = Call(path_of(session, "pods", "", self.namespace), [("labelSelector", self.selector)])
        pods = self.took(await kubernetes.read(session, listing)).json()["items"]
        earlier = await self._gone(session, pods)
        names = [pod["metadata"]["name"] for pod in pods] + [pod.name for pod in earlier]
        chosen = {self.pod} & set(names) or {name for name in names if name.startswith(self.pod)}
        pods = [pod for pod in pods if pod["metadata"]["name"] in chosen]
        earlier = [pod for pod in earlier if pod.name in chosen]
        if not chosen:
            raise Failed(404, "No pod matches.")
        if len(pods) > _PODS:
            raise Refusal(400, f"More than {_PODS} pods match. Give a pod or a narrower selector.")
        earlier, more = earlier[:_GONE_PODS], len(earlier) - _GONE_PODS
        replies = await asyncio.gather(
            *(self._log(session, pod) for pod in pods),
            *(gone.log(session, pod, self.container) for pod in earlier),
        )
        if not any(reply.ok for reply in replies):
            raise Failed(replies[0].status, message_of(replies[0]))
        titles = [self._title(pod["metadata"].get("namespace", ""), pod["metadata"]["name"]) for pod in pods]
        titles += [self._title(session.backends.namespace, gone.title(pod)) for pod in earlier]
        logs = [(title, self._lines(reply)) for title, reply in zip(titles, replies, strict=True)]
        logs = [(title, lines) for title, lines in logs if lines]
        share = self.most_characters // max(1, len(logs)) - 150 - 100 * bool(earlier)
        parts = [f"==> {title} <==\n{_newest(lines, share)}" for title, lines in logs]
        if more > 0:
            parts.append(f"[{more} pods that went earlier are left out. Give a pod or a narrower selector.]")
        return "\n".join(parts)

    async def _gone(self, session: Session, present: list[Values]) -> list[GonePod]:
        if self.namespace not in ("", EVERYWHERE, session.backends.namespace):
            return []
        uids = {pod["metadata"].get("uid") for pod in present}
        return [pod for pod in await gone.pods(session, self.selector) if pod.uid not in uids]

    def _title(self, namespace: str, name: str) -> str:
        return f"{namespace}/{name}" if self.namespace == EVERYWHERE else name

    async def _log(self, session: Session, pod: Values) -> Reply:
        default = pod["metadata"].get("annotations", {}).get("kubectl.kubernetes.io/default-container")
        params: Params = [
            ("container", self.container or default or pod["spec"]["containers"][0]["name"]),
            ("previous", str(self.previous).lower()),
            ("tailLines", str(_SEARCHED_LINES if self.contains else self.tail)),
        ]
        path = path_of(
            session, "pods", f"{pod['metadata']['name']}/log", pod["metadata"].get("namespace", "")
        )
        return await kubernetes.read(session, Call(path, params))

    def _lines(self, reply: Reply) -> list[str]:
        if not reply.ok:
            self._echo |= bool(self.container)
            return [f"[{message_of(reply)}]"]
        wanted = self.contains.lower()
        return [line for line in reply.text.split("\n") if line and wanted in line.lower()][-self.tail :]


def _newest(lines: list[str], characters: int) -> str:
    text = "\n".join(lines)
    if len(text) <= characters:
        return text
    end = text[-characters:]
    return "[earlier lines left out]\n" + (end.partition("\n")[2] or end)
