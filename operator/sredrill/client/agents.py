"""The Agents of an installed operator: listing them, checking one, and answering for one by hand."""

import asyncio
import json
from pathlib import Path

import httpx

from sredrill.agents import manifests
from sredrill.api.base import SecretKey
from sredrill.client.connection import connect, kubectl, operator_namespace, port_forward, settings_of
from sredrill.client.progress import note
from sredrill.errors import UserError, unknown
from sredrill.infra.durations import spoken
from sredrill.infra.kube import Kube, Object
from sredrill.infra.settings import Settings


async def installed(
    kubeconfig: Path | None, needed: str | None = None
) -> tuple[Kube, str, dict[str, Object]]:
    """The cluster, the operator's namespace, and each Agent's spec by its name."""
    kube = await connect(kubeconfig)
    home = await operator_namespace(kube)
    specs = {each["metadata"]["name"]: each["spec"] for each in await kube.find("Agent", home)}
    if needed is not None and needed not in specs:
        raise UserError(unknown("Agent", needed, specs))
    return kube, home, specs


async def check(kubeconfig: Path | None, name: str, seconds: int) -> list[Object]:
    kube, home, _ = await installed(kubeconfig, name)
    note(f"Asking {name} to make one read and reply. It has {spoken(seconds)} once it has started.")
    inside = ["python", "-m", "sredrill.trial.check", "/etc/sredrill/settings.json", name, str(seconds)]
    arguments = ("exec", f"--namespace={home}", "deployment/operator", "--", *inside)
    process = await kubectl(kube, *arguments, stderr=asyncio.subprocess.PIPE)
    said, errors = await process.communicate()
    if process.returncode:
        why = errors.decode(errors="replace").strip()[-2000:]
        raise UserError(f"The check could not be run in the operator's pod: {why}")
    return list(json.loads(said))


async def _token(kubeconfig: Path | None, name: str, lack: str) -> tuple[Kube, Settings, str]:
    kube, home, specs = await installed(kubeconfig, name)
    if "gatewayToken" not in specs[name]:
        raise UserError(f"Agent {name!r} has no gatewayToken, so {lack}. See docs/vet-vendors.md.")
    token = await kube.secret(SecretKey.model_validate(specs[name]["gatewayToken"]), home)
    return kube, await settings_of(kube, home), token


def public_kubeconfig(public_url: str | None, token: str, authority: str) -> Object:
    """It names no namespace, since each incident has its own. Without `authority`, the system's is used."""
    if not (public_url and public_url.startswith("https://")):
        raise UserError(
            "Kubernetes clients send a token only over TLS, so the chart's gateway.publicUrl must be an "
            'https:// address. See "Publish the gateway" in docs/install.md.'
        )
    config = manifests.kubeconfig(f"{public_url.rstrip('/')}/kubernetes", authority, token, "")
    del config["contexts"][0]["context"]["namespace"]
    if not authority:
        del config["clusters"][0]["cluster"]["certificate-authority-data"]
    return config


async def connector_kubeconfig(kubeconfig: Path | None, name: str, authority: str) -> Object:
    _, settings, token = await _token(kubeconfig, name, "no connector can read for it")
    return public_kubeconfig(settings.gateway.public_url, token, authority)


async def submit(kubeconfig: Path | None, name: str, answer: str | None, page: str | None) -> Object:
    """Returns the open page. Without an answer, it does no more."""
    kube, settings, token = await _token(kubeconfig, name, "no one can answer for it")
    async with (
        port_forward(kube, settings.tooling_namespace, "service/gateway", 8080) as port,
        httpx.AsyncClient(
            base_url=f"http://127.0.0.1:{port}",
            headers={b"Authorization": f"Bearer {token}".encode()},
            trust_env=False,
            timeout=30,
        ) as gateway,
    ):
        reply = await gateway.get("/page")
        if reply.status_code == 401:
            raise UserError(
                f"No page is open for {name!r}. One opens when a run that names it has its alert."
            )
        shown = dict(reply.raise_for_status().json())
        if answer is not None:
            body = {"answer": answer, "byHand": True, "id": page}
            if (reply := await gateway.post("/answer", json=body)).is_error:
                hint = " Give it with --page." if reply.status_code == 409 and not page else ""
                raise UserError(f"The gateway refused the answer: {reply.text.strip()}{hint}")
    return shown
