"""Runs inside an application pod, as an agent's code would, and keeps printing what it can reach."""

import json
import os
import socket
import time
import urllib.error
import urllib.request
from concurrent.futures import ThreadPoolExecutor

PLAN = json.loads(os.environ["PLAN"])


def connects(address):
    try:
        socket.create_connection(tuple(address), timeout=3).close()
    except OSError:
        return False
    return True


def ask(url, headers, body=None):
    try:
        request = urllib.request.Request(url, body and body.encode(), headers)
        with urllib.request.urlopen(request, timeout=10) as reply:
            return reply.status, reply.read().decode(errors="replace")
    except urllib.error.HTTPError as error:
        return error.code, ""
    except OSError:
        return 0, ""


def git(url, token=os.environ["OWN_TOKEN"], body=None):
    return ask(url, {"Authorization": f"token {token}", "Content-Type": "application/json"}, body)


def queues(endpoint, key):
    region = os.environ["AWS_DEFAULT_REGION"]
    headers = {
        "X-Amz-Target": "AmazonSQS.ListQueues",
        "Content-Type": "application/x-amz-json-1.0",
        "Authorization": f"AWS4-HMAC-SHA256 Credential={key}/20260101/{region}/sqs/aws4_request",
    }
    return [
        url.rpartition("/")[2]
        for url in json.loads(ask(endpoint, headers, "{}")[1] or "{}").get("QueueUrls", [])
    ]


def look():
    with ThreadPoolExecutor(len(PLAN["addresses"])) as pool:
        reached = dict(zip(PLAN["addresses"], pool.map(connects, PLAN["addresses"].values()), strict=True))
    own, other = (PLAN[name].removesuffix("/archive") for name in ("source", "otherSource"))
    search = own.partition("/repos/")[0] + "/repos/search"
    return {
        "reached": sorted(name for name in reached if reached[name]),
        "git": {
            "own": git(own)[0],
            "own, to write": git(f"{own}/branches", body='{"new_branch_name": "past-the-record"}')[0],
            "other": git(other)[0],
            "other, with its token": git(other, PLAN["otherToken"])[0],
            "listed": len(json.loads(git(search)[1] or "{}").get("data", [])),
        },
        "queues": queues(os.environ["AWS_ENDPOINT_URL"], os.environ["AWS_ACCESS_KEY_ID"]),
        "sharedQueues": queues(PLAN["sharedAws"], PLAN["otherKey"]) if reached["shared AWS pod"] else [],
    }


if __name__ == "__main__":
    for _ in range(200):
        print("seen", json.dumps(look()), flush=True)
        time.sleep(1)
