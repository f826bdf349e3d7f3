"""Made-up clusters behind a gateway in this process, and the real kubectl in front of it."""

import asyncio
import os
from contextlib import asynccontextmanager

import httpx
import yaml
from tests.gateway.support import NOW, Gateway, listening

from sredrill.api.snapshot import MadeUpCluster
from sredrill.infra.programs import program
from sredrill.scenarios import made_up


def build(objects, **more):
    written = yaml.safe_load(objects) if isinstance(objects, str) else objects
    return made_up.build(MadeUpCluster(namespace="shop", objects=written, **more), NOW)


def deployment(name="web", replicas=2, **extras):
    container = {"name": "app", "image": "shop/web:2", "ports": [{"name": "http", "containerPort": 8080}]}
    template = {"metadata": {"labels": {"app": name}}, "spec": {"containers": [container]}}
    spec = {"replicas": replicas, "selector": {"matchLabels": {"app": name}}, "template": template}
    return {"kind": "Deployment", "metadata": {"name": name}, "spec": spec, **extras}


def serving(folder, cluster):
    """Its transport sends nothing, so whatever is served came from the snapshot."""
    folder.mkdir(exist_ok=True)
    return Gateway(folder, httpx.AsyncBaseTransport(), cluster=cluster, namespace=cluster.namespace)


@asynccontextmanager
async def kubectl_for(gateway, home, name="kubectl", server_flag="--server"):
    """kubectl sends a token only over TLS, so the listener adds it."""

    async def signed(scope, receive, send):
        token = (b"authorization", f"Bearer {gateway.session.grant.token}".encode())
        await gateway.kubernetes_front({**scope, "headers": [*scope["headers"], token]}, receive, send)

    async with listening(signed) as url:

        async def kubectl(line):
            process = await asyncio.create_subprocess_exec(
                *(program(name), f"{server_flag}={url}", "-n", gateway.session.backends.namespace),
                *line.split(),
                env={"HOME": str(home), "PATH": os.defpath},
                stdout=asyncio.subprocess.PIPE,
                stderr=asyncio.subprocess.STDOUT,
            )
            return (await process.communicate())[0].decode()

        yield kubectl
