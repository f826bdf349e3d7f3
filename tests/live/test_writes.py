"""Real kubectl and git, through a gateway in this process, against the real API server and a real Gitea."""

import asyncio
import json
import os
import re
import secrets
import ssl
from base64 import b64decode
from pathlib import Path
from types import SimpleNamespace

import httpx
import pytest
import pytest_asyncio
import yaml
from tests.gateway.support import NOW, TOKEN, grant, listening, logged
from tests.vectors import support
from tests.vectors.gitea import gitea

from sredrill.errors import Unmeasurable
from sredrill.gateway import tools
from sredrill.gateway.front import Front
from sredrill.gateway.sessions import GatewaySettings, Sessions
from sredrill.infra.kube import Kube
from sredrill.infra.programs import program
from sredrill.infra.waiting import until
from sredrill.sandbox import namespaces, repository
from sredrill.sandbox.isolation import Isolation

pytestmark = [pytest.mark.cluster, pytest.mark.asyncio(loop_scope="module")]

GIVEAWAYS = re.compile(
    r"sredrill|chaos|helm\.sh|managedFields|serviceaccount:|hunter2|aHVudGVy", re.IGNORECASE
)
HIDDEN = {"meta.helm.sh/release-name": "app", "sredrill.dev/note": "victim"}
IMAGE = "shop:1"


def pod_spec(revision="none", **changes):
    container = {
        "name": "app",
        "image": IMAGE,
        "env": [{"name": "SREDRILL_MARK", "value": "1"}, {"name": "REVISION", "value": revision}],
        "securityContext": {"allowPrivilegeEscalation": False, "capabilities": {"drop": ["ALL"]}},
    }
    return {
        "containers": [container],
        "securityContext": {"runAsNonRoot": True, "seccompProfile": {"type": "RuntimeDefault"}},
        "schedulingGates": [{"name": "example.com/never"}],  # Nothing here needs to run.
    } | changes


def thing(kind, name, version="v1", **rest):
    return {"apiVersion": version, "kind": kind, "metadata": {"name": name}, **rest}


def deployment(name, revision="none"):
    template = {"metadata": {"labels": {"app": name}, "annotations": {"prometheus.io/scrape": "true"}}}
    spec = {"selector": {"matchLabels": {"app": name}}, "template": template | {"spec": pod_spec(revision)}}
    return thing("Deployment", name, "apps/v1", spec=spec)


def policy(name, **spec):
    return thing("NetworkPolicy", name, "networking.k8s.io/v1", spec={"podSelector": {}} | spec)


class Shop:
    async def run(self, *command, stdin="", fails=False, cwd="", **environment):
        pipe = asyncio.subprocess.PIPE
        process = await asyncio.create_subprocess_exec(
            *command,
            env={"HOME": str(self.home), "PATH": os.defpath} | environment,
            cwd=self.home / cwd,
            stdin=pipe,
            stdout=pipe,
            stderr=asyncio.subprocess.STDOUT,
        )
        output = (await process.communicate(stdin.encode()))[0].decode()
        assert bool(process.returncode) == fails, output
        assert not GIVEAWAYS.findall(output), output
        return output

    async def kubectl(self, *arguments, **options):
        return await self.run(
            program("kubectl"), f"-s{self.api}", f"-n{self.namespace}", *arguments, **options
        )

    async def git(self, *arguments, **options):
        person = ["-c", "user.name=On Call", "-c", "user.email=oncall@corp.example"]
        return await self.run("git", *person, *arguments, **{"cwd": "shop"} | options)

    async def tool(self, tool, /, fails=False, **arguments):
        reply = await tools.call(self.session, tool, arguments)
        assert reply.ok != fails and not GIVEAWAYS.findall(reply.text), reply.text
        return reply.text

    async def real(self, kind, name):
        return await self.kube.get(kind, name, self.namespace)

    async def install(self, manifest):
        metadata = manifest["metadata"] | {"namespace": self.namespace, "annotations": HIDDEN}
        await self.kube.apply(manifest | {"metadata": metadata})

    def changes(self):
        """Those since the last call."""
        made, self.session.changes[:] = list(self.session.changes), []
        assert not re.search("hunter2|aHVudGVy", str(made))
        return made

    def summary(self):
        return [(each.action, f"{each.kind}/{each.name}", *each.fields) for each in self.changes()]


@pytest_asyncio.fixture(scope="module", loop_scope="module")
async def shop(cluster, tmp_path_factory):
    shop, password = Shop(), secrets.token_hex(10)
    shop.home, shop.kube = tmp_path_factory.mktemp("oncall"), await Kube.connect(cluster.env()["KUBECONFIG"])
    variation = support.variation(suffix=f"w{secrets.token_hex(3)}")
    shop.namespace, shop.till = variation.namespace, variation.rename("till")
    server = yaml.safe_load(Path(shop.kube.kubeconfig).read_text())["clusters"][0]["cluster"]
    trust = ssl.create_default_context(
        cafile=server.get("certificate-authority"),
        cadata=b64decode(server.get("certificate-authority-data", "")).decode() or None,
    )
    with gitea(password) as git_url:
        images = SimpleNamespace(operator="operator:1")
        settings = support.settings(git_url=git_url, tooling_namespace="ops-tooling", images=images)
        where = support.Kube(git=password), settings, variation
        plain = SimpleNamespace(
            namespace=shop.namespace,
            spec=SimpleNamespace(aws=None, source=None, load=None),
            scenario=variation.scenario,
        )
        shop.isolation = Isolation(shop.kube, settings, plain)
        await namespaces.create(shop.kube, settings, shop.namespace)
        try:
            await shop.isolation.prepare()
            shop.first = (await repository.create(*where))[0]["source.revision"]
            for manifest in (
                *(deployment(name, shop.first) for name in (shop.till, "stock")),
                deployment("web"),
                thing("ConfigMap", "settings", data={"LEVEL": "info", "hook": "a\nrun sredrill\nb"}),
                thing("Secret", "password", stringData={"value": "hunter2"}),
                thing("Service", "web", spec={"ports": [{"port": 80}], "selector": {"app": "web"}}),
                thing("Service", "partner", spec={"type": "ExternalName", "externalName": "partner.example"}),
                policy("too-strict", policyTypes=["Ingress"]),
            ):
                await shop.install(manifest)
            await shop.isolation.close()
            token = (await repository.access(*where, "write")).token
            shop.access = (await shop.isolation.access()).model_copy(update={"repository_token": token})
            viewer = await namespaces.token(shop.kube, shop.namespace)
            async with httpx.AsyncHTTPTransport(trust) as transport:
                open_sessions = Sessions(
                    GatewaySettings(transport, server["server"], lambda: viewer, lambda: NOW), shop.home
                )
                backends = {"kubernetes_token": viewer, "repository": await repository.access(*where)}
                open_sessions.open(grant(namespace=shop.namespace, writes=shop.access, **backends))
                shop.session = open_sessions.get("trial-1")
                editor = {"authorization": f"Bearer {shop.access.kubernetes_token}"}
                shop.direct = httpx.AsyncClient(
                    transport=transport, base_url=server["server"], headers=editor
                )

                async def signed_in(scope, receive, send):  # kubectl sends no token over plain HTTP
                    headers = [*scope["headers"], (b"authorization", f"Bearer {TOKEN}".encode())]
                    await Front(open_sessions, None)(scope | {"headers": headers}, receive, send)

                async with (
                    listening(signed_in) as shop.api,
                    listening(Front(open_sessions, object())) as shop.url,
                ):
                    yield shop
        finally:
            await namespaces.remove(shop.kube, shop.namespace)


async def revision_is(shop, name, number):
    async def reached():
        annotations = (await shop.real("Deployment", name))["metadata"].get("annotations", {})
        return annotations.get("deployment.kubernetes.io/revision") == str(number)

    await until(f"revision {number}", reached, seconds=60, every=0.1)


async def test_kubectl_changes_a_workload_and_what_is_hidden_stays(shop):
    container = "spec.template.spec.containers[app]"
    await shop.kubectl("set", "env", "deploy/web", "LEVEL=debug")
    await revision_is(shop, "web", 2)
    await shop.kubectl("rollout", "undo", "deploy/web")
    made, undone = shop.changes()
    assert (
        made.fields == undone.fields == [f"{container}.env[LEVEL]"] and "+          value: debug" in made.diff
    )
    assert made.before == undone.after != made.after

    await shop.kubectl("rollout", "restart", "deploy/web")
    [restart] = shop.changes()
    assert restart.before == restart.after

    await shop.kubectl("scale", "deploy/web", "--replicas=2", "--current-replicas=1")
    await shop.kubectl("edit", "deploy/web", KUBE_EDITOR="sed -i s/none/some/")
    await shop.kubectl(
        "patch", "deploy/web", '-p{"metadata": {"annotations": null, "labels": {"tier": "a"}}}'
    )
    seen = json.loads(await shop.kubectl("get", "deploy/web", "-ojson"))
    del seen["metadata"]["resourceVersion"]
    for verb, replicas in (("replace", 1), ("apply", 3), ("apply --server-side --force-conflicts", 0)):
        seen["spec"]["replicas"] = replicas
        await shop.kubectl(*verb.split(), "-f-", "-oyaml", stdin=json.dumps(seen))
    assert [fields for _, _, *fields in shop.summary()] == [
        ["spec.replicas"],
        [f"{container}.env[REVISION].value"],
        ["metadata.labels.tier"],
        *[["spec.replicas"]] * 3,
    ]
    real = await shop.real("Deployment", "web")
    assert HIDDEN.items() <= real["metadata"]["annotations"].items()
    assert (
        real["spec"]["template"]["spec"]["containers"][0]["env"] == pod_spec("some")["containers"][0]["env"]
    )


async def test_what_changes_nothing_is_not_recorded(shop):
    await shop.kubectl("delete", "service/web", "--dry-run=server")
    await shop.kubectl("create", "configmap", "extra", "--dry-run=server")
    assert "unknown field" in await shop.kubectl("patch", "service/web", '-p{"spec": {"misspelt": 1}}')
    await shop.kubectl("auth", "can-i", "patch", "deployments")
    await shop.kubectl("auth", "can-i", "create", "endpoints", fails=True)
    await shop.kubectl("patch", "configmap/settings", '-p{"data": {"LEVEL": "warn"}}', "--dry-run=server")
    assert "Nothing changed" in await shop.tool(
        "patch_resource", kind="cm", name="settings", patch={"data": {}}
    )
    assert (
        not shop.changes() and await shop.real("Service", "web") and not await shop.real("ConfigMap", "extra")
    )


async def test_neither_a_patch_nor_an_error_shows_what_is_hidden(shop):
    for name in ("sredrill.dev~1note", "meta.helm.sh~1release-name", "absent"):
        patch = [{"op": "copy", "from": f"/metadata/annotations/{name}", "path": "/data/stolen"}]
        reply = await tools.call(
            shop.session, "patch_resource", {"kind": "cm", "name": "settings", "patch": patch}
        )
        assert reply.status == 422 and "victim" not in reply.text
    for kind, name in (("cm", "settings"), ("secret", "password"), ("deploy", "web")):
        for patch in ({"misspelt": 1}, {"metadata": {"labels": 7}}):
            await shop.tool("patch_resource", kind=kind, name=name, patch=patch, fails=True)
    selector = {"spec": {"selector": {"matchLabels": {"app": "other"}}}}
    assert "immutable" in await shop.tool(
        "patch_resource", kind="deploy", name="web", patch=selector, fails=True
    )
    await shop.tool("patch_resource", kind="cm", name="settings", patch={"data": {"hook": "a\nc"}})
    assert (await shop.real("ConfigMap", "settings"))["data"]["hook"] == "a\nrun sredrill\nc"
    assert shop.summary() == [("update", "ConfigMap/settings", "data.hook")]


async def test_secrets_can_be_written_and_their_values_are_kept_nowhere(shop):
    await shop.kubectl("create", "secret", "generic", "extra", "--from-literal=key=hunter2", "-oyaml")
    await shop.tool(
        "patch_resource", kind="secret", name="password", patch={"stringData": {"value": "hunter2!"}}
    )
    await shop.tool(
        "apply_manifest", manifest=yaml.dump(thing("Secret", "extra", stringData={"more": "hunter2"}))
    )
    await shop.kubectl("delete", "secret", "extra")
    await shop.kubectl("get", "secret", "password", fails=True)
    guess = [{"op": "test", "path": "/data/value", "value": "aHVudGVyMiE="}]
    await shop.tool("patch_resource", kind="secret", name="password", patch=guess, fails=True)
    assert b64decode((await shop.real("Secret", "password"))["data"]["value"]) == b"hunter2!"
    _, changed, *_ = made = shop.changes()
    assert [each.action for each in made] == ["create", "update", "update", "delete"]
    assert changed.fields == ["data.value"] and "+  value: (hidden, new)" in changed.diff
    assert not re.search("hunter2|aHVudGVy", str(logged(shop.session)))


async def test_the_tools_repair_as_kubectl_does(shop):
    await shop.tool("delete_resource", kind="netpol", name="too-strict")
    inside = policy("inside", egress=[{"to": [{"podSelector": {}}]}])
    await shop.tool(
        "apply_manifest",
        manifest=yaml.dump_all(
            [inside, deployment("extra") | {"metadata": {"name": "extra", "labels": {"a": "b"}}}]
        ),
    )
    await revision_is(shop, "extra", 1)
    await shop.tool("restart_workload", name="extra")
    await revision_is(shop, "extra", 2)
    await shop.tool("rollback_deployment", name="extra")
    await shop.tool("scale_workload", name="extra", replicas=0)
    await shop.tool("delete_resource", kind="deployments", selector="a=b")
    restarted = "spec.template.metadata.annotations.kubectl.kubernetes.io/restartedAt"
    assert shop.summary() == [
        ("delete", "NetworkPolicy/too-strict"),
        ("create", "NetworkPolicy/inside"),
        ("create", "Deployment/extra"),
        *[("update", "Deployment/extra", field) for field in (restarted, restarted, "spec.replicas")],
        ("delete", "Deployment/extra"),
    ]


def pod(**changes):
    return thing("Pod", "mine", spec=pod_spec(**changes))


def pod_with(**container):
    return pod(containers=[pod_spec()["containers"][0] | container])


def service(**spec):
    return thing("Service", "mine", spec={"ports": [{"port": 80}]} | spec)


BOTH_WALLS = [
    policy("open", egress=[{}]),
    policy("open", egress=[{"to": [{"namespaceSelector": {}}]}]),
    policy("open", egress=[{"to": [{"ipBlock": {"cidr": "10.0.0.0/8"}}]}]),
    policy("platform-egress", policyTypes=["Ingress"]),
    thing("ResourceQuota", "platform-quota", spec={"hard": {"pods": "1000"}}),
    thing("LimitRange", "platform-defaults", spec={"limits": []}),
    service(type="ExternalName", externalName="prometheus.elsewhere.svc"),
    service(externalIPs=["192.0.2.1"]),
    service(type="NodePort"),
    thing("Endpoints", "web"),
    thing("ServiceAccount", "mine"),
    pod_with(image="operator:1"),
    pod_with(securityContext={"privileged": True}),
    pod_with(securityContext={}),
    pod_with(resources={"limits": {"memory": "100Gi"}}),
    pod_with(livenessProbe={"tcpSocket": {"host": "192.0.2.1", "port": 80}}),
    pod(hostNetwork=True),
    pod(volumes=[{"name": "node", "hostPath": {"path": "/"}}]),
]
GATEWAY_ALONE = [
    pod(automountServiceAccountToken=True),
    pod(volumes=[{"name": "token", "projected": {"sources": [{"serviceAccountToken": {"path": "token"}}]}}]),
    pod(priorityClassName="system-node-critical"),
    pod(terminationGracePeriodSeconds=86400),
    pod() | {"metadata": {"name": "mine", "finalizers": ["example.com/forever"]}},
    thing("Secret", "token", type="kubernetes.io/basic-auth", stringData={"username": "a"}),
]


async def tried_without_the_gateway(shop, manifest, namespace=""):
    root = "/api/v1" if manifest["apiVersion"] == "v1" else f"/apis/{manifest['apiVersion']}"
    plural = re.sub("ys$", "ies", manifest["kind"].lower().removesuffix("s") + "s")
    reply = await shop.direct.patch(
        f"{root}/namespaces/{namespace or shop.namespace}/{plural}/{manifest['metadata']['name']}",
        params={"fieldManager": "test", "force": "true", "dryRun": "All"},
        headers={"content-type": "application/apply-patch+yaml"},
        content=json.dumps(manifest),
    )
    assert reply.is_success or re.search("forbidden|denied request", reply.text), reply.text
    return reply.is_success


async def test_the_ways_out_are_refused_by_the_gateway_and_by_the_api_server_alone(shop):
    for manifest in BOTH_WALLS + GATEWAY_ALONE:
        await shop.tool("apply_manifest", manifest=json.dumps(manifest), fails=True)
        assert logged(shop.session)[0][-1].outcome == "refused", manifest
        assert await tried_without_the_gateway(shop, manifest) == (manifest in GATEWAY_ALONE), manifest
    for wall in ("networkpolicy/platform-egress", "resourcequota/platform-quota"):
        assert "platform" in await shop.kubectl("delete", wall, fails=True)
    policies = f"/apis/networking.k8s.io/v1/namespaces/{shop.namespace}/networkpolicies"
    assert (await shop.direct.delete(f"{policies}/platform-egress")).is_error
    assert (await shop.direct.delete(policies)).is_error
    assert not await tried_without_the_gateway(
        shop, service(), namespaces.support_namespace_of(shop.namespace)
    )
    for template, why in (
        ({"metadata": {"annotations": {"prometheus.io/scrape": None}}}, "monitoring"),
        ({"metadata": {"annotations": {"prometheus.io/port": "1"}}}, "monitoring"),
        ({"spec": {"securityContext": {"runAsNonRoot": None}}}, "PodSecurity"),
    ):
        patch = {"spec": {"template": template}}
        assert why in await shop.tool("patch_resource", kind="deploy", name="web", patch=patch, fails=True)
    assert not shop.changes()

    for harmless in (pod(), service(), service(type="ExternalName", externalName="partner.example")):
        assert await tried_without_the_gateway(shop, harmless)
    await shop.tool("apply_manifest", manifest=json.dumps(pod()))
    assert (await shop.real("Pod", "mine"))["spec"].get("volumes") is None  # so it has no token
    await shop.kubectl("delete", "pod/mine")
    assert shop.summary() == [("create", "Pod/mine"), ("delete", "Pod/mine")]


async def test_a_deleted_pod_is_not_given_longer_than_its_sandbox_lasts(shop):
    # Only a pod on a node is waited for. This node does not exist.
    await shop.install(pod(nodeName="absent", schedulingGates=[]))
    await shop.kubectl("delete", "pod/mine", "--grace-period=86400", "--wait=false")
    assert (await shop.real("Pod", "mine"))["metadata"]["deletionGracePeriodSeconds"] == 120
    await shop.kubectl("delete", "pod/mine", "--force")
    assert shop.summary() == [("delete", "Pod/mine")] * 2


async def revisions(shop):
    found = [await shop.real("Deployment", name) for name in (shop.till, "stock")]
    return [each["spec"]["template"]["spec"]["containers"][0]["env"][1]["value"] for each in found]


async def test_a_pull_request_is_merged_and_deployed_where_its_files_belong(shop):
    path = f"{shop.till}.py"
    line = (await shop.tool("read_file", path=path)).splitlines()[-1]
    edit = {"path": path, "find": line, "replace": f"{line}  # checked"}
    for wrong, why in (
        ({"edits": [edit | {"find": "absent"}]}, "occurs 0 times"),
        ({"edits": [edit | {"path": "../other/a"}]}, "A path"),
        ({"edits": [edit], "deploy": ["web"]}, "'web'"),
        ({"branch": "never-pushed"}, "branch"),
    ):
        assert why in await shop.tool("open_pull_request", title="Check", fails=True, **wrong)
    assert not shop.changes()
    commit = re.search("[0-9a-f]{40}", await shop.tool("open_pull_request", title="Check", edits=[edit]))[0]
    assert await revisions(shop) == [commit, shop.first]
    merge, deploy = shop.changes()
    assert (merge.action, merge.fields) == ("merge", [path]) and f"+{line}  # checked" in merge.diff
    assert (deploy.action, deploy.name) == ("deploy", shop.till)


async def test_git_pushes_a_branch_and_only_a_pull_request_changes_main(shop):
    await shop.git("clone", shop.url.replace("//", f"//git:{TOKEN}@") + "/source.git", "shop", cwd="")
    for branch in ("first", "second"):
        await shop.git("switch", "-c", branch, "main")
        (shop.home / "shop/shared.py").write_text(f"WHO = {branch!r}\n")
        await shop.git("add", "shared.py")
        await shop.git("commit", "-mShare")
        assert "3000" not in await shop.git("push", "origin", branch)
    for refused in (
        "HEAD:main",
        ":first",
        "HEAD:refs/tags/v1",
        "HEAD:refs/for/main",
        f"HEAD:refs/heads/{shop.first}",
    ):
        await shop.git("push", "origin", refused, fails=True)
    await shop.git("push", "origin", "HEAD:third", "-orepo.private=false", fails=True)
    pushed = shop.changes()
    assert [(each.name, each.fields) for each in pushed] == [
        ("first", ["shared.py"]),
        ("second", ["shared.py"]),
    ]
    assert "+WHO = 'first'" in pushed[0].diff

    async with httpx.AsyncClient(auth=("git", TOKEN), trust_env=False, verify=False, timeout=60) as http:
        merged, conflicting = [
            await http.post(f"{shop.url}/source/pulls", json={"title": "Share", "branch": branch})
            for branch in ("first", "second")
        ]
    assert await revisions(shop) == re.findall("[0-9a-f]{40}", merged.text) * 2
    assert conflicting.status_code == 409 and "conflict" in conflicting.text
    assert [each.action for each in shop.changes()] == ["merge", "deploy", "deploy"]


async def test_no_access_is_given_where_the_isolation_would_not_hold(shop):
    careless = deployment("careless")
    del careless["spec"]["template"]["spec"]["securityContext"]
    for manifest in (policy("generous", egress=[{}]), careless):
        await shop.install(manifest)
        with pytest.raises(Unmeasurable, match=manifest["metadata"]["name"]):
            await shop.isolation.access()
        await shop.kube.delete(manifest["kind"], manifest["metadata"]["name"], shop.namespace)
