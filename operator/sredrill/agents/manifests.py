"""The objects of one agent Job. Whatever the agent can see of them has a neutral name."""

import base64
import json
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import urlsplit

import yaml

from sredrill.agents.assignment import MAX_OUTPUT_BYTES, START_SECONDS, Assignment
from sredrill.agents.templates import fill, fill_file
from sredrill.api.agent import Command, Destination
from sredrill.infra.kube import Object
from sredrill.infra.settings import Settings

LABEL = "oncall/task"
MOUNT = "/etc/oncall"
HOME = "/home/oncall"
_HERE = Path(__file__).parent
_USER = 10001
_CONFINED = {
    "allowPrivilegeEscalation": False,
    "readOnlyRootFilesystem": True,
    "capabilities": {"drop": ["ALL"]},
}
_NETWORK_SECONDS = 45
_AWAIT_GATEWAY = """
import socket, sys, time

host, port, seconds = sys.argv[1:]
deadline = time.monotonic() + float(seconds)
while True:
    try:
        socket.create_connection((host, int(port)), 1).close()
        break
    except OSError as error:
        if time.monotonic() > deadline:
            sys.exit(f"{host}:{port}: {error}")
        time.sleep(0.1)
"""


@dataclass(frozen=True)
class Launch:
    """All that one run of a program is given, with its templates filled in."""

    task: str
    command: Command
    """For its image, its limits and its output file."""
    argv: list[str]
    seconds: int
    env: Mapping[str, str] = field(default_factory=dict)
    files: Mapping[str, str] = field(default_factory=dict)
    """By their path under the mount."""
    allowed: list[Destination] = field(default_factory=list)


def with_preset(command: Command) -> Command:
    if not command.preset:
        return command
    preset = yaml.safe_load((_HERE / "presets" / f"{command.preset}.yaml").read_text())
    own = command.model_dump(exclude_unset=True, exclude_none=True)
    merged = {key: preset.get(key, {}) | own.get(key, {}) for key in ("env", "files")}
    return Command.model_validate(preset | own | merged)


def metadata(settings: Settings, task: str, suffix: str = "") -> Object:
    return {"name": f"oncall-{task}{suffix}", "namespace": settings.agent_namespace, "labels": {LABEL: task}}


def environment(
    assignment: Assignment, command: Command, mount: str = MOUNT, home: str = HOME
) -> dict[str, str]:
    names = assignment.names
    given = {
        "HOME": home,
        "NAMESPACE": names["namespace"],
        "PROMPT_FILE": f"{mount}/prompt.txt",
        "KUBECONFIG": f"{mount}/kubeconfig",
        "GATEWAY_URL": names["gateway.url"],
        "GATEWAY_TOKEN": names["gateway.token"],
        "AWS_EC2_METADATA_DISABLED": "true",
    }
    if moment := assignment.page.now:
        given["NOW"] = moment.isoformat()
    return given | {name: fill(template, names) for name, template in command.env.items()}


def kubeconfig(server: str, certificate: str, token: str, namespace: str) -> Object:
    cluster = {
        "server": server,
        "certificate-authority-data": base64.b64encode(certificate.encode()).decode(),
    }
    context = {"cluster": "production", "user": "oncall", "namespace": namespace}
    return {
        "apiVersion": "v1",
        "kind": "Config",
        "current-context": "production",
        "clusters": [{"name": "production", "cluster": cluster}],
        "users": [{"name": "oncall", "user": {"token": token}}],
        "contexts": [{"name": "production", "context": context}],
    }


def mcp_config(url: str, token: str) -> Object:
    """`url` is the gateway's, without `/mcp`."""
    server = {"type": "http", "url": f"{url}/mcp", "headers": {"Authorization": f"Bearer {token}"}}
    return {"mcpServers": {"ops": server}}


def files(assignment: Assignment, command: Command, certificate: str) -> dict[str, str]:
    names = assignment.names
    token = names["gateway.token"]
    cluster = kubeconfig(names["gateway.kubernetesUrl"], certificate, token, names["namespace"])
    page = assignment.page
    facts = {"namespace": page.namespace, "alerts": page.alerts, "report": assignment.summary}
    optional = {
        "now": page.now and page.now.isoformat(),
        "mayRepair": page.may_repair,
        "findingsRequest": page.findings_request,
    }
    return {
        "prompt.txt": names["prompt"],
        "page.json": json.dumps(facts | {key: value for key, value in optional.items() if value}),
        "kubeconfig": yaml.safe_dump(cluster),
        "mcp.json": json.dumps(mcp_config(names["gateway.url"], token)),
        **{f"instructions/{_file_name(name)}": text for name, text in assignment.instructions.items()},
        **{f"home/{path}": fill_file(path, text, names) for path, text in command.files.items()},
    }


def _file_name(name: str) -> str:
    return name.replace("/", "_").replace("..", "_").rstrip(".") or "_"


def secrets(settings: Settings, launch: Launch) -> list[Object]:
    numbered = {str(index): text for index, text in enumerate(launch.files.values())}
    return [
        {
            "kind": "Secret",
            "metadata": metadata(settings, launch.task, suffix),
            "data": {key: base64.b64encode(text.encode()).decode() for key, text in data.items()},
        }
        for suffix, data in (("-env", launch.env), ("-files", numbered))
    ]


def job(settings: Settings, launch: Launch, addresses: Mapping[str, list[str]]) -> Object:
    task, command, argv, seconds = launch.task, launch.command, launch.argv, launch.seconds
    script = "".join(line for line in (_HERE / "start.sh").read_text().splitlines(True) if line[0] != "#")
    options = [str(seconds), str(MAX_OUTPUT_BYTES + 1), command.output_file or "", "/dev/termination-log"]
    name = metadata(settings, task)["name"]
    container = {
        "name": "main",
        "image": command.image or settings.images.operator,
        "imagePullPolicy": settings.images.pull_policy,
        # The kubelet would expand $(NAME), and turns $$ into $.
        "command": [
            word.replace("$", "$$") for word in ["/bin/sh", "-c", script, "sh", *options, MOUNT, *argv]
        ],
        "envFrom": [{"secretRef": {"name": f"{name}-env"}}],
        "resources": {
            "requests": {"cpu": "10m", "memory": f"{min(command.memory_mib, 128)}Mi"},
            "limits": {"cpu": f"{command.cpus * 1000:.0f}m", "memory": f"{command.memory_mib}Mi"},
        },
        "securityContext": _CONFINED,
        "volumeMounts": [
            {"name": "config", "mountPath": MOUNT, "readOnly": True},
            {"name": "home", "mountPath": HOME},
            {"name": "tmp", "mountPath": "/tmp"},
        ],
    }
    mounted = [{"key": str(index), "path": path} for index, path in enumerate(launch.files)]
    pod = {
        "restartPolicy": "Never",
        "automountServiceAccountToken": False,
        "enableServiceLinks": False,
        "terminationGracePeriodSeconds": 1,
        "hostAliases": _aliases(addresses),
        "securityContext": {
            "runAsNonRoot": True,
            "runAsUser": _USER,
            "runAsGroup": _USER,
            "seccompProfile": {"type": "RuntimeDefault"},
        },
        "initContainers": [_await_gateway(settings)],
        "containers": [container],
        "volumes": [
            {"name": "config", "secret": {"secretName": f"{name}-files", "items": mounted}},
            {"name": "home", "emptyDir": {"sizeLimit": "2Gi"}},
            {"name": "tmp", "emptyDir": {"sizeLimit": "2Gi"}},
        ],
    }
    return {
        "kind": "Job",
        "metadata": metadata(settings, task),
        "spec": {
            "backoffLimit": 0,
            # These two matter only if whoever made the Job has died.
            "activeDeadlineSeconds": START_SECONDS + seconds + 120,
            "ttlSecondsAfterFinished": 3600,
            "template": {"metadata": {"labels": {LABEL: task}}, "spec": pod},
        },
    }


def _await_gateway(settings: Settings) -> Object:
    """A new pod may have no network until its node has applied its policy. That is not the agent's time."""
    url = urlsplit(settings.gateway.url)
    arguments = [str(url.hostname), str(url.port or 80), str(_NETWORK_SECONDS)]
    return {
        "name": "network",
        "image": settings.images.operator,
        "imagePullPolicy": settings.images.pull_policy,
        "command": ["python", "-S", "-c", _AWAIT_GATEWAY, *arguments],
        # A dropped query would otherwise cost five seconds.
        "env": [{"name": "RES_OPTIONS", "value": "timeout:1 attempts:1"}],
        "resources": {"requests": {"cpu": "10m", "memory": "16Mi"}, "limits": {"cpu": "1", "memory": "64Mi"}},
        "securityContext": _CONFINED,
        "terminationMessagePolicy": "FallbackToLogsOnError",
    }


def _aliases(addresses: Mapping[str, list[str]]) -> list[Object]:
    hosts: dict[str, list[str]] = {}
    for host, found in addresses.items():
        for address in found:
            hosts.setdefault(address, []).append(host)
    return [{"ip": address, "hostnames": names} for address, names in hosts.items()]
