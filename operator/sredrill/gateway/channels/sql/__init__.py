"""Read-only SQL on the application's PostgreSQL."""

from sredrill.api.base import Values
from sredrill.gateway.channel import ChannelDefinition, Route
from sredrill.gateway.channels.sql import reading, routes
from sredrill.gateway.intent import Intent
from sredrill.gateway.sessions import Session
from sredrill.gateway.tool import Tool

_CUT = "[More rows are left out. Aggregate, or page with ORDER BY, LIMIT and OFFSET.]"


class QuerySql(Tool):
    """Run one read-only statement on the application's PostgreSQL, and get CSV with a header. It can read
    the tables (see information_schema.columns), pg_stat_activity, pg_locks and the statistics views, and can
    EXPLAIN or EXPLAIN ANALYZE a SELECT. A statement may take 25 seconds. Your session has its own timeouts,
    logging and work_mem, so SHOW may not give the application's."""

    channels = ("sql",)
    request_bytes = routes.REQUEST_BYTES
    query: str
    """SELECT, WITH, VALUES, TABLE, EXPLAIN or SHOW, of up to 64 KiB."""

    @classmethod
    async def intent(cls, session: Session, arguments: Values) -> Intent:
        return routes.intent(str(arguments.get("query")))

    async def run(self, session: Session) -> str:
        reply = self.took(await routes.query(session, self.query, self.most_characters - len(_CUT)))
        return reply.text + (_CUT if reply.status == reading.CUT else "")


CHANNEL = ChannelDefinition(
    routes={"sql": Route(routes.read, routes.request)},
    tools=(QuerySql,),
    recording="sredrill.gateway.channels.sql.recording:Database",
    has_backend=lambda backends: backends.sql is not None,
)
