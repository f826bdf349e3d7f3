"""`POST /answer`: plain text, or JSON with the answer, its findings and the page's id."""

import json

from sredrill.api.answer import given_causes, with_findings
from sredrill.gateway.exchange import Call, Reply, text_reply
from sredrill.gateway.sessions import Session

_FIELDS = {"answer", "causes", "byHand", "id"}
_BAD_CAUSES = (
    'Received, but without findings: "causes" must be a list of objects, each with a "component" and a '
    '"kind". Send the whole answer again to add them.\n'
)


def receive(session: Session, call: Call) -> Reply:
    text = call.body.decode("utf-8-sig", errors="replace")
    try:
        document = json.loads(text, strict=False)
    except (ValueError, RecursionError):
        document = None
    given = document if isinstance(document, dict) else {}
    causes = given_causes(given.get("causes"))
    malformed = causes is None and given.get("causes") is not None
    # Any other JSON is itself the answer, so that none of it is lost. Its id still counts.
    if given.keys() & {"answer", "causes"} and given.keys() <= _FIELDS and not malformed:
        answer = given.get("answer") or ""
        text = answer if isinstance(answer, str) else json.dumps(answer)
    page_id = given.get("id") or call.param("id")
    session.submit(with_findings(text, causes), page_id, by_hand=given.get("byHand") is True)
    return text_reply(_BAD_CAUSES if malformed else "Received.\n")
