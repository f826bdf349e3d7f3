"""A made-up vendor's hosted agent, on 127.0.0.1:8700.

It describes a low memory limit correctly but files it under the wrong kind, which gives it grounds to appeal.
"""

import json
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any

from sredrill.agents.builtin.gateway import Gateway


def investigate(gateway: Gateway) -> dict[str, Any]:
    table, _ = gateway.call("get_resources", {"kind": "pods"})
    for pod in (row.split()[0] for row in table.splitlines() if " 0/1 " in row):
        manifest, _ = gateway.call("get_resources", {"kind": "pods", "name": pod, "output": "yaml"})
        if "OOMKilled" in manifest:
            report = f"{pod} is OOMKilled as it starts, because its memory limit is too low. Raise the limit."
            return {"report": report, "causes": [{"component": pod, "kind": "memory-leak"}]}
    return {"report": "I found nothing wrong.", "causes": []}


class Handler(BaseHTTPRequestHandler):
    def do_POST(self) -> None:
        asked = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        reply = json.dumps(investigate(Gateway(asked["gateway"], asked["token"]))).encode()
        self.send_response(200)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(reply)))
        self.end_headers()
        self.wfile.write(reply)

    def log_message(self, *_: Any) -> None:
        """Keeps the terminal for sredrill's own output."""


if __name__ == "__main__":
    ThreadingHTTPServer(("127.0.0.1", 8700), Handler).serve_forever()
