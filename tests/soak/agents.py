"""Agents that cost money, so that paying twice shows."""

import json
import re
import select
import threading
import time
from collections import Counter
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

COST = 0.25
ANSWER = 'The node is down. {"causes": [{"component": "node", "kind": "node-failure"}]}'
"""Wrong in every scenario here, and in a form that code can judge."""
JOB = {"command": {"argv": ["sh", "-c", f"sleep 1; echo '{ANSWER}'"]}}
GATED = {"command": {"argv": ["sh", "-c", f"until [ -e /tmp/go ]; do sleep 0.2; done; echo '{ANSWER}'"]}}
"""Answers once somebody makes that file."""


class Hosted(ThreadingHTTPServer):
    """Thinks for a moment, and bills for each answer whose caller was still there."""

    def __init__(self, handler=None):
        super().__init__(("127.0.0.1", 0), handler or Handler)
        self.billed = Counter()
        """By namespace."""
        self.may_answer = threading.Event()
        """Cleared while the operator is stopped before a kill, since it would only seem to be there."""
        self.may_answer.set()
        threading.Thread(target=self.serve_forever, daemon=True).start()

    @property
    def spec(self):
        url = f"http://host.internal:{self.server_port}/"
        return {
            "http": {
                "url": url,
                "body": {"prompt": "${prompt}"},
                "fields": {"answer": "text", "costUsd": "usd"},
            }
        }


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        prompt = json.loads(self.rfile.read(int(self.headers["Content-Length"])))["prompt"]
        time.sleep(0.4)
        self.server.may_answer.wait()
        hung_up, _, _ = select.select([self.connection], [], [], 0.1)
        if hung_up:
            return
        self.server.billed[re.search(r"namespace ([-\w]+)", prompt)[1]] += 1
        body = json.dumps({"text": ANSWER, "usd": COST}).encode()
        self.send_response(200)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass
