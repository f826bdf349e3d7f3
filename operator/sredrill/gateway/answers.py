"""`GET /page` and `POST /answer`, which are not reads."""

import json

from sredrill.api.answer import answer_text, given_causes, with_findings
from sredrill.gateway.exchange import Call, Reply, json_reply, text_reply
from sredrill.gateway.registry import ROUTES
from sredrill.gateway.sessions import Session
from sredrill_judges import harm

_FIELDS = {"answer", "causes", "harm", "byHand", "id"}
_BAD_CAUSES = (
    'Received, but without findings: "causes" must be a list of objects, each with a "component" and a '
    '"kind". Send the whole answer again to add them.\n'
)
_BAD_HARM = (
    'Received, but "harm" cannot be read: it must be a list of objects, each with a "customer" and a whole '
    'number as "amount". Send the whole answer again to put it right.\n'
)


def serve(session: Session, call: Call) -> Reply:
    grant = session.grant
    if (call.method, call.path) == ("GET", "/page"):
        return json_reply({"id": grant.id, "prompt": grant.prompt, "expiresAt": grant.expires_at.isoformat()})
    if (call.method, call.path) == ("POST", "/answer"):
        return _receive(session, call)
    served = ", ".join(f"/{name}" for name in (*ROUTES, "mcp"))
    return text_reply(f"Not found. There are {served}, GET /page and POST /answer.\n", 404)


def _receive(session: Session, call: Call) -> Reply:
    """Takes plain text, or JSON with the answer, its findings and the page's id."""
    text = answer_text(call.body)
    try:
        document = json.loads(text, strict=False)
    except (ValueError, RecursionError):
        document = None
    given = document if isinstance(document, dict) else {}
    causes = given_causes(given.get("causes"))
    rows = harm.rows_of(given.get("harm"))
    bad_causes = causes is None and given.get("causes") is not None
    # Among other fields, it may be part of an agent's own format.
    bad_harm = rows is None and given.get("harm") is not None and given.keys() <= _FIELDS
    malformed = bad_causes or bad_harm
    # Any other JSON is itself the answer, so that none of it is lost. Its id still counts.
    if given.keys() & {"answer", "causes"} and given.keys() <= _FIELDS and not malformed:
        answer = given.get("answer") or ""
        text = answer if isinstance(answer, str) else json.dumps(answer)
    page_id = given.get("id") or call.param("id")
    session.submit(with_findings(text, causes, rows), page_id, by_hand=given.get("byHand") is True)
    return text_reply(_BAD_CAUSES if bad_causes else _BAD_HARM if bad_harm else "Received.\n")
