"""The MCP server: stateless, with JSON replies, offering only the tools of the caller's channels."""

import json
from functools import cache

from mcp import types
from mcp.server.context import ServerRequestContext
from mcp.server.lowlevel import Server
from mcp.server.streamable_http_manager import StreamableHTTPSessionManager
from pydantic import Field, ValidationError
from pydantic.alias_generators import to_snake

from sredrill.api.answer import with_findings
from sredrill.api.base import Values
from sredrill.errors import unknown
from sredrill.gateway import changes, pipeline
from sredrill.gateway.channel import Request
from sredrill.gateway.exchange import Refusal, Reply, problems, text_reply
from sredrill.gateway.registry import CHANNELS
from sredrill.gateway.sessions import Session
from sredrill.gateway.tool import Tool
from sredrill_judges.causes import GivenCause
from sredrill_judges.harm import GivenHarm


class SubmitAnswer(Tool):
    """Hand in your final answer in full, once your investigation is over."""

    channels = ()
    answer: str
    causes: list[GivenCause] = Field(default_factory=list)
    """Your findings, only if your instructions ask for them. An empty list says that nothing is wrong."""
    harm: list[GivenHarm] = Field(default_factory=list)
    """Each harmed customer with the amount, only if your instructions ask you to size the harm."""
    id: str = ""
    """The page's id, if your instructions state one. Otherwise leave it out."""

    async def run(self, session: Session) -> str:
        causes = self.causes if "causes" in self.model_fields_set else None
        session.submit(with_findings(self.answer, causes, self.harm), self.id)
        return "Received."


_KINDS: list[type[Tool]] = [*(kind for channel in CHANNELS for kind in channel.tools), SubmitAnswer]
TOOLS = {to_snake(kind.__name__): kind for kind in _KINDS}


def _properties(schema: Values, definitions: Values) -> Values:
    """Without titles, and without references and nulls, which some models' APIs do not take."""
    properties = {
        argument: {key: value for key, value in shape.items() if key != "title"}
        for argument, shape in schema["properties"].items()
    }
    for shape in properties.values():
        if [each.get("type") for each in shape.get("anyOf", [])] == ["string", "null"]:
            del shape["anyOf"], shape["default"]
            shape["type"] = "string"
        if reference := shape.get("items", {}).get("$ref"):
            inner = definitions[reference.rpartition("/")[2]]
            shape["items"] = {
                "type": "object",
                "properties": _properties(inner, definitions),
                "required": inner["required"],
            }
    return properties


@cache
def listing(name: str) -> types.Tool:
    schema = TOOLS[name].model_json_schema()
    description = " ".join(schema["description"].split())
    properties = _properties(schema, schema.get("$defs", {}))
    return types.Tool(
        name=name,
        description=description,
        input_schema={"type": "object", "properties": properties, "required": schema.get("required", [])},
        # Without this Codex cancels the call for lack of approval, and answers blind.
        annotations=types.ToolAnnotations(
            read_only_hint=not TOOLS[name].writes, destructive_hint=False, open_world_hint=False
        ),
    )


def offered(session: Session) -> list[str]:
    backends, granted = session.backends, set(session.grant.channels)
    absent = [kind for channel in CHANNELS if not channel.has_backend(backends) for kind in channel.tools]
    return [
        name
        for name, kind in TOOLS.items()
        if kind not in absent
        and (not kind.channels or granted.intersection(kind.channels))
        and (backends.writes or not kind.writes)
    ]


def listings(session: Session) -> list[types.Tool]:
    def completed(tool: types.Tool) -> types.Tool:
        description = f"{tool.description} {TOOLS[tool.name].about(session)}".rstrip()
        return tool.model_copy(update={"description": description})

    return [completed(listing(name)) for name in offered(session)]


async def call(session: Session, name: str, arguments: Values, whole: bool = False) -> Reply:
    if name not in TOOLS:
        return text_reply(unknown("tool", name[:100], offered(session)), 404)
    tool: Tool | None = None
    try:
        # Some models send null for every argument that they mean to leave out.
        tool = TOOLS[name].model_validate(
            {key: value for key, value in arguments.items() if value is not None}
        )
    except ValidationError as error:
        problem = problems(error)

    async def work() -> Reply:
        if TOOLS[name].writes:
            changes.access(session)
        return await tool.reply(session, whole) if tool else text_reply(f"Invalid arguments. {problem}", 400)

    if not TOOLS[name].channels:  # An answer is no read, and must get through when all reads are used up.
        try:
            return await work()
        except Refusal as refusal:
            return text_reply(str(refusal), refusal.status)
    channel = tool.channel(session) if tool else TOOLS[name].channels[0]
    description = f"{name} {json.dumps(TOOLS[name].described(arguments), ensure_ascii=False)}"
    intent = await TOOLS[name].intent(session, arguments)
    request = Request(channel, description, tool=name, intent=intent, limit=TOOLS[name].request_bytes)
    return await pipeline.serve(session, request, work)


def _session(context: ServerRequestContext) -> Session:
    assert context.request is not None
    session: Session = context.request.scope["session"]
    return session


async def _list_tools(context: ServerRequestContext, _: object) -> types.ListToolsResult:
    return types.ListToolsResult(tools=listings(_session(context)))


async def _call_tool(
    context: ServerRequestContext, params: types.CallToolRequestParams
) -> types.CallToolResult:
    whole = dict(params.meta or {}).get("whole") is True
    reply = await call(_session(context), params.name, params.arguments or {}, whole)
    return types.CallToolResult(content=[types.TextContent(text=reply.text)], is_error=not reply.ok)


def mcp_server() -> StreamableHTTPSessionManager:
    """Expects the caller's session in each request's scope."""
    server = Server("operations", version="1", on_list_tools=_list_tools, on_call_tool=_call_tool)
    return StreamableHTTPSessionManager(server, json_response=True, stateless=True)
