"""OpenTelemetry spans for requests, background jobs and calls to other systems.

Tracing is on where OTEL_EXPORTER_ZIPKIN_ENDPOINT is set. Elsewhere the SDK is not even imported.
"""

import atexit
import logging
import os
import re
import socket
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from typing import TYPE_CHECKING

from aiohttp import web
from aiohttp.typedefs import Handler

from common import log
from common.errors import Refusal

_ON = bool(os.environ.get("OTEL_EXPORTER_ZIPKIN_ENDPOINT"))
if _ON or TYPE_CHECKING:
    from opentelemetry import trace
    from opentelemetry.context import Context
    from opentelemetry.exporter.zipkin.json import ZipkinExporter
    from opentelemetry.sdk.resources import Resource
    from opentelemetry.sdk.trace import ReadableSpan, TracerProvider
    from opentelemetry.sdk.trace.export import BatchSpanProcessor, SpanExportResult
    from opentelemetry.trace.propagation.tracecontext import TraceContextTextMapPropagator

    _tracer = trace.get_tracer("bank")
    _propagator = TraceContextTextMapPropagator()

    class _Exporter(ZipkinExporter):
        """Leaves out the tags that would name the library and the service again on every span.

        They would double the collector's memory.
        """

        def export(self, spans: Sequence[ReadableSpan]) -> SpanExportResult:  # type: ignore[override]
            kept = ("name", "context", "parent", "kind", "attributes", "status", "start_time", "end_time")
            bare = [
                ReadableSpan(resource=Resource.get_empty(), **{part: getattr(span, part) for part in kept})
                for span in spans
            ]
            return super().export(bare)  # type: ignore[arg-type]


_HOST = {"host.name": socket.gethostname()}
# Ids in a path would give every span a name of its own.
_ID = re.compile(r"(?<=[^/]/)(?!v\d/)[^/\d]*\d[^/]*")
_job_called: ContextVar[set[str]] = ContextVar("job_called")


def configure(service: str) -> None:
    """Spans are sent from a thread, and dropped quietly if the collector is slow or away."""
    if not _ON:
        return
    logging.getLogger("opentelemetry").setLevel(logging.CRITICAL)
    provider = TracerProvider(resource=Resource.get_empty(), shutdown_on_exit=False)
    exporter = _Exporter(max_tag_value_length=400, timeout=5)
    exporter.local_node.service_name = service
    provider.add_span_processor(BatchSpanProcessor(exporter, schedule_delay_millis=2000))
    trace.set_tracer_provider(provider)

    @atexit.register
    def flush() -> None:
        # The SDK's own would wait 30 seconds, and our replacement starts only once we are gone.
        sender = threading.Thread(target=provider.shutdown, daemon=True)
        sender.start()
        sender.join(0.3)


def headers() -> dict[str, str]:
    """What lets the service that we call carry on our trace."""
    if _ON and (ours := trace.get_current_span().get_span_context()).is_valid:
        return {"traceparent": f"00-{ours.trace_id:032x}-{ours.span_id:016x}-{ours.trace_flags:02x}"}
    return {}


def served(route: str, handler: Handler) -> Handler:
    async def traced(request: web.Request) -> web.StreamResponse:
        caller = _propagator.extract(request.headers, Context())
        with _tracer.start_as_current_span(route, caller, trace.SpanKind.SERVER, _HOST) as span:
            _show_in_logs(span)
            response = await handler(request)
            span.set_attributes({"http.status_code": response.status, "request_id": log.request_id.get()})
            if response.status >= 500:
                span.set_status(trace.StatusCode.ERROR)
            return response

    return traced if _ON else handler


@contextmanager
def job(work: object) -> Iterator[None]:
    """A run that calls nothing and does not fail leaves no span."""
    if not _ON:
        yield
        return
    span = _tracer.start_span(getattr(work, "__name__", "job").strip("_<>"), Context(), attributes=_HOST)
    called: set[str] = set()
    _job_called.set(called)
    log.trace_id.set("")
    try:
        with trace.use_span(span, record_exception=False, set_status_on_exception=False):
            yield
    except Exception as cause:
        _show_in_logs(span)
        span.set_status(trace.StatusCode.ERROR, log.describe(cause))
        span.end()
        raise
    if called:
        span.end()


@contextmanager
def call(dependency: str, operation: str) -> Iterator[None]:
    """Outside a request or a job, as in a status check, it leaves no span."""
    if not (_ON and trace.get_current_span().is_recording()):
        yield
        return
    _job_called.get(set()).add(dependency)
    name = _ID.sub("*", operation)
    span = _tracer.start_span(f"{dependency} {name}", kind=trace.SpanKind.CLIENT)
    if name != operation:
        span.set_attribute("operation", operation)
    _show_in_logs(span)
    outcome = "cancelled"
    try:
        with trace.use_span(span, record_exception=False, set_status_on_exception=False):
            yield
        outcome = "ok"
    except Refusal:
        outcome = "refused"
        raise
    except Exception as cause:
        outcome = "timeout" if "Timeout" in type(cause).__name__ else "error"
        span.set_status(trace.StatusCode.ERROR, log.describe(cause))
        raise
    finally:
        span.set_attribute("outcome", outcome)
        span.end()


def _show_in_logs(span: "trace.Span") -> None:
    log.trace_id.set(trace.format_trace_id(span.get_span_context().trace_id))
