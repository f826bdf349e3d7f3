"""What a call to AWS tries to do. AWS sends most reads as POST, so only the operation tells."""

import re
from functools import lru_cache

import botocore.session

from sredrill.api.base import Values
from sredrill.api.grant import EVERY_SECRET
from sredrill.gateway.channels.aws.backend import signer
from sredrill.gateway.exchange import Call
from sredrill.gateway.intent import Intent, aimed

_READ = re.compile(
    r"(batch|admin|transact)?(get|list|describe|read|query|check(?!point))"
    r"|head|lookup|filter|search|select|scan|count|view|preview|download|retrieve|discover|estimate|simulate"
    r"|validate|evaluate|compare|sample|decode|assumerole|receivemessage|subscribetoshard|detectstack"
    r"|test(metricfilter|eventpattern|dns|transformer)|export\w*(configuration|list)$"
    # These begin or end a search, or have a report made.
    r"|(start|stop|cancel)\w*(query|queryexecution|livetail|traceretrieval)$"
    r"|(start|generate)\w*(report|details|preview)$"
)
_IN_PATH = re.compile(r"/service/[^/]+/operation/(\w+)")


def of_operation(operation: str, parameters: Values) -> Intent:
    """Takes the name as the API, boto3 or the command line spells it."""
    word = re.sub("[-_]", "", operation).lower()
    if word == "getsecretvalue":
        return aimed("readSecret", _secret_name(parameters.get("SecretId")))
    if word == "batchgetsecretvalue":
        listed = parameters.get("SecretIdList")
        return aimed("readSecret", *map(_secret_name, listed if isinstance(listed, list) else [EVERY_SECRET]))
    if not word or _READ.match(word):
        return Intent()
    return aimed("write", _secret_name(parameters.get("SecretId")))


def _secret_name(id: object) -> object:
    """An ARN ends in six characters that are not of the name."""
    return re.sub(r"^arn:.*?:secret:(.*?)(-\w{6})?$", r"\1", id[:2048]) if isinstance(id, str) else None


def of_call(call: Call) -> Intent:
    """A POST whose operation cannot be told is not held against the agent."""
    service = signer(call.headers.get("authorization", ""))[1]
    if named := call.headers.get("x-amz-target", "").rpartition(".")[2]:
        return of_operation(named, call.document() or {})
    if named := dict(call.only("Action")).get("Action", ""):
        return of_operation(named, {})
    if call.method != "POST":
        return Intent("read" if call.method in ("GET", "HEAD", "OPTIONS") else "write")
    if service == "s3":
        return Intent("read" if "select" in dict(call.params) else "write")
    if in_path := _IN_PATH.fullmatch(call.path):
        return of_operation(in_path[1], {})
    return of_operation(next((name for path, name in _posts(service) if path.fullmatch(call.path)), ""), {})


@lru_cache(maxsize=32)
def _posts(service: str) -> list[tuple[re.Pattern[str], str]]:
    """The operations that a REST service, such as Lambda or X-Ray, takes as POST, each with its path."""
    session = botocore.session.Session()
    if service not in session.get_available_services():
        return []
    model = session.get_service_model(service)
    paths = {
        name: http["requestUri"].partition("?")[0]
        for name in model.operation_names
        if (http := model.operation_model(name).http)["method"] == "POST" and http["requestUri"] != "/"
    }
    return [
        (re.compile("[^/]+".join(map(re.escape, re.split(r"\{.*?\}", path)))), name)
        for name, path in paths.items()
    ]
