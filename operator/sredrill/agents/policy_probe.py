"""Finds out whether the cluster enforces the policy that agents' pods get. Many accept it and do nothing."""

import secrets
from urllib.parse import urlsplit

from sredrill.agents import job
from sredrill.agents.manifests import Launch
from sredrill.api.agent import Command
from sredrill.errors import Unmeasurable
from sredrill.infra.kube import Kube
from sredrill.infra.settings import Settings

# Both ports belong to one pod, so only a policy can make one answer and not the other.
# A new pod may have no network for a moment, or no policy yet, hence the waits.
_PROBE = """
import socket, sys, time

def answers(port):
    try:
        socket.create_connection((sys.argv[1], int(port)), 1.2).close()
    except OSError:
        return False
    return True

def within(seconds, check):
    deadline = time.monotonic() + seconds
    while not (held := check()) and time.monotonic() < deadline:
        time.sleep(0.1)
    return held

admitted, barred = sys.argv[2:]
if within(20, lambda: answers(admitted)) and within(3, lambda: not answers(barred) and answers(admitted)):
    print("enforced")
"""


async def enforces_network_policy(kube: Kube, settings: Settings) -> bool:
    """False also where the probe could not run, since nothing was shown."""
    public, control = urlsplit(settings.gateway.url), urlsplit(settings.gateway.control_url)
    argv = ["python", "-c", _PROBE, str(public.hostname), str(public.port or 80), str(control.port or 80)]
    task = secrets.token_hex(8)
    launch = Launch(task, Command(argv=argv, memory_mib=64), argv, seconds=40, env={"HOME": "/tmp"})
    try:
        ended = await job.run(kube, settings, launch)
    except Unmeasurable:
        return False
    finally:
        await job.remove(kube, settings, task)
    return ended.output.strip() == "enforced"
