"""The operator's log: one JSON object a line."""

import logging
from contextvars import ContextVar
from typing import Any

from pythonjsonlogger.json import JsonFormatter

_FIELDS = {"timestamp": "time", "name": "logger", "message": "message", "exc_info": "exception"}

subject: ContextVar[dict[str, str] | None] = ContextVar("subject", default=None)
"""The resource that the current task works on, added to each of its lines."""


class _JsonLines(JsonFormatter):
    def process_log_record(self, log_data: dict[str, Any]) -> dict[str, Any]:
        # Only these fields: libraries attach objects to their lines, and those may hold credentials.
        line = {name: log_data[field] for field, name in _FIELDS.items() if field in log_data}
        return line | {"level": log_data["levelname"].lower()} | (subject.get() or {})


def configure() -> None:
    handler = logging.StreamHandler()
    handler.setFormatter(_JsonLines(["levelname", "name", "message"], timestamp=True))
    logging.basicConfig(level=logging.WARNING, handlers=[handler])
    logging.captureWarnings(True)
    logging.getLogger("sredrill").setLevel(logging.INFO)
