"""A real S3 server, and a webhook that holds senders to Slack's rules if asked. Both on loopback."""

import contextlib
import json
import socket
import subprocess
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import boto3
from botocore.config import Config
from botocore.exceptions import BotoCoreError, ClientError

from sredrill.infra.programs import program

KEYS = {"AWS_ACCESS_KEY_ID": "drill-writer", "AWS_SECRET_ACCESS_KEY": "dummy-secret-of-the-writer"}


def free_ports(count):
    with contextlib.ExitStack() as stack:
        return [
            stack.enter_context(socket.create_server(("127.0.0.1", 0))).getsockname()[1] for _ in range(count)
        ]


@contextlib.contextmanager
def seaweedfs(folder, bucket):
    """Yields its port. Unlike moto, it checks signatures."""
    key, secret = KEYS.values()
    writer = {
        "name": "writer",
        "credentials": [{"accessKey": key, "secretKey": secret}],
        "actions": ["Admin"],
    }
    (folder / "s3.json").write_text(json.dumps({"identities": [writer]}))
    names = [f"{part}.port{kind}" for part in ("s3", "master", "volume", "filer") for kind in ("", ".grpc")]
    ports = dict(zip(names, free_ports(len(names)), strict=True))
    command = [program("weed"), "server", "-s3", "-ip=127.0.0.1", "-ip.bind=127.0.0.1", "-master.peers=none"]
    command += [f"-dir={folder}", f"-s3.config={folder}/s3.json", "-master.volumeSizeLimitMB=64"]
    command += ["-master.telemetry=false", "-s3.port.iceberg=0", "-volume.max=50", "-volume.minFreeSpace=0"]
    command += [f"-{name}={port}" for name, port in ports.items()]
    client = boto3.client(
        "s3",
        endpoint_url=f"http://127.0.0.1:{ports['s3.port']}",
        region_name="us-east-1",
        aws_access_key_id=key,
        aws_secret_access_key=secret,
        config=Config(retries={"max_attempts": 0}, proxies={}),
    )
    with (folder / "log").open("w") as log:
        server = subprocess.Popen(command, cwd=folder, env={"HOME": str(folder)}, stdout=log, stderr=log)
        try:
            deadline = time.monotonic() + 120
            while True:
                with contextlib.suppress(BotoCoreError, ClientError):
                    client.create_bucket(Bucket=bucket)
                with contextlib.suppress(BotoCoreError, ClientError):
                    client.put_object(Bucket=bucket, Key="ready", Body=b"?" * 2**20)
                    break
                assert server.poll() is None and time.monotonic() < deadline, (folder / "log").read_text()
                time.sleep(0.3)
            yield ports["s3.port"]
        finally:
            server.kill()
            server.wait()


def slack_would_take(message):
    limits = {"header": 150, "section": 3000}
    texts = [(block["text"], limits[block["type"]]) for block in message.get("blocks", [])]
    fits = all(text["type"] == "plain_text" and 0 < len(text["text"]) <= limit for text, limit in texts)
    return bool(message.get("text")) and len(texts) <= 50 and fits


class Webhook(ThreadingHTTPServer):
    def __init__(self, *, slack=False, statuses=()):
        """It gives `statuses` first, and then takes messages."""
        self.received, self.calls, statuses = [], 0, list(statuses)

        class Handler(BaseHTTPRequestHandler):
            def do_POST(handler):
                self.calls += 1
                message = json.loads(handler.rfile.read(int(handler.headers["Content-Length"])))
                status = (
                    statuses.pop(0) if statuses else 400 if slack and not slack_would_take(message) else 200
                )
                if status == 200:
                    self.received.append(message)
                handler.send_response(status)
                handler.send_header("Location", "/elsewhere")
                handler.end_headers()

            def log_message(*_):
                pass

        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/services/hush-hush"

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.01,)).start()
        return self

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()
