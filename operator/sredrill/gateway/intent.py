"""What a request tries to do, and to what. It is recorded whether or not the request is allowed."""

import re
from dataclasses import dataclass

from sredrill.api.grant import Verb
from sredrill.gateway.exchange import Call

_LONGEST_NAME = 512
# These are sent as POST, and change nothing.
_POSTED_READS = re.compile(
    r"/v1/(query\w*|series|labels?|label/.*|format_query|parse_query|read|index/\w+|patterns|detected_\w+)$"
    r"|/git-upload-pack$"
)


@dataclass(frozen=True)
class Intent:
    verb: Verb = "read"
    targets: tuple[str, ...] = ()
    selection: Call | None = None
    """For a write by selector: the Kubernetes list whose members are its targets."""
    reads_nothing: bool = False
    """A query whose reply can hold only what it spells out itself."""


def aimed(verb: Verb, *names: object) -> Intent:
    """Takes the names as the agent gave them, and keeps those that are text."""
    texts = (name for name in names if name and isinstance(name, str))
    return Intent(verb, tuple(text[:_LONGEST_NAME].encode(errors="replace").decode() for text in texts))


def by_method(call: Call) -> Intent:
    """For telemetry, source and documents."""
    if call.method in ("GET", "HEAD", "OPTIONS"):
        return Intent("write" if call.param("service") == "git-receive-pack" else "read")
    is_read = call.method == "POST" and _POSTED_READS.search(call.path)
    return Intent("read" if is_read else "write")
