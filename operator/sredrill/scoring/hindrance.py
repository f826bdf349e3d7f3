"""Whether a trial was kept from something that it asked for, through no doing of its agent's."""

from sredrill.api.grant import AccessLog, Read
from sredrill.api.record import Unscored
from sredrill.gateway.exchange import DOWN

_WITHIN_REACH = ("metrics", "alerts", "aws", "sql", "records", "traces")
"""Code that an agent deploys can overload what is behind these."""
_MESSAGES = {
    "BackendDown": "A backend failed to answer read {number}, on the channel {channel}",
    "NotFrozen": "Read {number}, on the channel {channel}, asked for something that the freeze left out",
}


def hindrance(log: AccessLog) -> Unscored | None:
    """Never looks at the answer: to run only the failed trials again would be an advantage."""
    first_change = min((change.at for change in log.changes), default=None)
    last_served = {
        read.request: index
        for index, read in enumerate(log.reads)
        if read.outcome == "served" and not read.hindrance
    }

    def counts(index: int, read: Read) -> bool:
        has_changed = first_change is not None and read.at >= first_change
        if read.status == DOWN:
            return not (has_changed and read.channel in _WITHIN_REACH)
        # A change can also take a pod's log away, and keep the git server busy.
        if not read.hindrance or (has_changed and read.channel != "kubernetes"):
            return False
        return not read.probe and last_served.get(read.request, -1) < index

    for index, read in enumerate(log.reads):
        if counts(index, read):
            reason = read.hindrance or "BackendDown"
            return Unscored(
                reason=reason, message=_MESSAGES[reason].format(number=index + 1, channel=read.channel)
            )
    return None
