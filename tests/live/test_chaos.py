"""Chaos faults and NetworkPolicy, judged by what real pods experience."""

import asyncio
import json
import secrets
from contextlib import asynccontextmanager
from ipaddress import ip_network
from types import SimpleNamespace

import pytest
import yaml
from tests.bank.test_chart import render
from tests.chaos.samples import SAMPLES, chaos, pods

from sredrill.api.fault import Chaos
from sredrill.devcluster.images import builtin
from sredrill.errors import Unmeasurable, UserError
from sredrill.faults import chaos as faults
from sredrill.infra.assets import ROOT
from sredrill.infra.kube import Kube
from sredrill.infra.waiting import until
from sredrill.scenarios.files import builtin_applications, builtin_scenarios
from sredrill.scenarios.variation import draw

pytestmark = pytest.mark.cluster

UPSTREAM = ROOT.parent / "shared/data/chaos-mesh/crds"
SERVE = "cd /tmp; echo ok >index.html; head -c 60000 /dev/zero >big; httpd -p 8081; httpd -f -p 8080 & wait"


class Lab:
    """Two namespaces like a sandbox's, with a few small web servers."""

    def __init__(self, cluster):
        self.kubectl = cluster.kubectl
        suffix = secrets.token_hex(3)
        self.namespace, self.support_namespace = f"lab-{suffix}", f"lab-support-{suffix}"

    def apply(self, *items):
        self.kubectl("apply", "-f-", stdin=json.dumps({"apiVersion": "v1", "kind": "List", "items": items}))

    def object(self, kind, name, spec=None, namespace=None, version="v1", **metadata):
        metadata |= {"name": name, "namespace": namespace or self.namespace}
        return {"apiVersion": version, "kind": kind, "metadata": metadata} | ({"spec": spec} if spec else {})

    def pod(self, name, namespace=None, command=("sh", "-c", SERVE), **fields):
        container = {
            "name": "main",
            "image": builtin.pause().reference,
            "imagePullPolicy": "Never",
            "command": command,
            "ports": [{"name": "http", "containerPort": 8080}],
            "resources": {"requests": {"cpu": "10m"}, "limits": {"cpu": "200m", "memory": "128Mi"}},
        }
        spec = {"containers": [container | fields], "terminationGracePeriodSeconds": 0}
        return self.object("Pod", name, spec, namespace, labels={"app": name})

    def get(self, *what, namespace=None):
        return json.loads(self.kubectl("get", *what, "-n", namespace or self.namespace, "-ojson"))

    def container(self, pod):
        return self.get("pod", pod)["status"]["containerStatuses"][0]

    def sh(self, pod, script, namespace=None):
        return self.kubectl("exec", "-n", namespace or self.namespace, pod, "--", "sh", "-c", script)

    def reaches(self, pod, *urls, namespace=None):
        """Which of the URLs answer. All are tried at once."""
        tries = [f"(timeout 1 wget -qO/dev/null http://{url} && echo {url}) &" for url in urls]
        return set(self.sh(pod, f"{' '.join(tries)} wait", namespace).split())

    def seconds(self, pod, url):
        script = f"cat /proc/uptime; timeout 20 wget -qO/dev/null http://{url} && cat /proc/uptime"
        before, after = (float(line.split()[0]) for line in self.sh(pod, script).splitlines())
        return after - before

    def policy(self, name, spec):
        return self.object("NetworkPolicy", name, spec, version="networking.k8s.io/v1")


@pytest.fixture(scope="module")
def lab(cluster):
    lab = Lab(cluster)
    opted_in = {"chaos-mesh.org/inject": "enabled"}
    try:
        lab.apply(
            *(
                lab.object("Namespace", name, annotations=opted_in)
                for name in (lab.namespace, lab.support_namespace)
            ),
            *(
                lab.object("ServiceAccount", "default", namespace=name)
                for name in (lab.namespace, lab.support_namespace)
            ),
        )
        probe = {"httpGet": {"port": "http"}, "periodSeconds": 1, "failureThreshold": 1, "timeoutSeconds": 5}
        lab.apply(
            *map(lab.pod, ["web", "db", "other", "doomed", "crashing", "paused", "replaced"]),
            lab.pod("probed", readinessProbe=probe),
            lab.pod("web", lab.support_namespace),
            lab.object("Service", "db", {"selector": {"app": "db"}, "ports": [{"port": 8080}]}),
        )
        for name in (lab.namespace, lab.support_namespace):
            lab.kubectl("wait", "pods", "--all", "-n", name, "--for=condition=Ready", "--timeout=120s")
        lab.ip = {pod["metadata"]["name"]: pod["status"]["podIP"] for pod in lab.get("pods")["items"]}
        lab.db, lab.other = f"{lab.ip['db']}:8080", f"{lab.ip['other']}:8080"
        lab.service = f"{lab.get('service', 'db')['spec']['clusterIP']}:8080"
        yield lab
    finally:
        lab.kubectl(
            "delete", "namespace", lab.namespace, lab.support_namespace, "--wait=false", "--ignore-not-found"
        )


@pytest.fixture
async def sandbox(cluster, lab):
    kube = await Kube.connect(str(cluster.kubeconfig))
    return SimpleNamespace(kube=kube, namespace=lab.namespace, support_namespace=lab.support_namespace)


async def eventually(what, check):
    return await until(what, lambda: asyncio.to_thread(check), seconds=60, every=0.2)


@asynccontextmanager
async def injected(sandbox, fault):
    undo = await faults.prepare(sandbox, fault, 0)
    try:
        await faults.inject(sandbox, fault, undo)
        yield SimpleNamespace(**undo, undo=undo, on=lambda: faults.confirm(sandbox, fault, undo))
    finally:
        await faults.revert(sandbox, fault, undo)
    assert not await faults.confirm(sandbox, fault, undo)


async def test_a_partition_cuts_one_pair_off_also_by_way_of_a_service(lab, sandbox):
    everything = {lab.db, lab.service, lab.other}
    await eventually("the Service", lambda: lab.reaches("web", *everything) == everything)
    async with injected(sandbox, SAMPLES["NetworkChaos/partition"]) as fault:
        assert await fault.on()
        assert lab.reaches("web", *everything) == {lab.other}
        assert lab.reaches("other", lab.service)
        change = ["patch", "networkchaos", fault.name, "-n", lab.support_namespace, "--type=merge", "-p"]
        with pytest.raises(UserError, match="Cannot update chaos spec"):
            lab.kubectl(*change, '{"spec": {"direction": "both"}}')
    assert lab.reaches("web", *everything) == everything
    # The traces that upstream leaves beside the victim, which the gateway must hide.
    assert not any(lab.get("podnetworkchaos", "db")["spec"].values())
    assert "PodNetworkChaos" in {event["involvedObject"]["kind"] for event in lab.get("events")["items"]}


async def test_delaying_replies_slows_one_peer(lab, sandbox):
    delay = {"action": "delay", "delay": {"latency": "400ms"}, "target": pods("db"), "direction": "from"}
    async with injected(sandbox, chaos("NetworkChaos", **delay)):
        assert lab.seconds("web", lab.service) >= 0.78  # the handshake, then the answer
        assert lab.seconds("other", lab.service) < 0.78
    assert lab.seconds("web", lab.service) < 0.78


async def test_loss_towards_a_pod_misses_its_cluster_ip_as_upstream_does(lab, sandbox):
    fault = chaos("NetworkChaos", action="loss", loss={"loss": "100"}, target=pods("db"))
    with pytest.raises(Unmeasurable, match="ClusterIP"):
        await faults.prepare(sandbox, fault, 0)
    lab.apply(
        faults.manifest(fault, "by-hand", namespace=lab.namespace, support_namespace=lab.support_namespace)
    )
    lab.kubectl("wait", "networkchaos/by-hand", "-n", lab.support_namespace, "--for=condition=AllInjected")
    assert lab.reaches("web", lab.db, lab.service) == {lab.service}
    await faults.revert(sandbox, fault, {"name": "by-hand"})
    assert lab.reaches("web", lab.db)


async def test_bandwidth_is_limited(lab, sandbox):
    bandwidth = {"rate": "50kbps", "limit": 100_000, "buffer": 5000}
    async with injected(sandbox, chaos("NetworkChaos", "db", action="bandwidth", bandwidth=bandwidth)):
        assert lab.seconds("web", f"{lab.service}/big") >= 1
    assert lab.seconds("web", f"{lab.service}/big") < 1


async def test_pod_kill_stays_in_the_sandbox_and_acts_once(lab, sandbox):
    escaping = {"pods": {lab.support_namespace: ["doomed"]}, "namespaces": [lab.support_namespace]}
    fault = chaos("PodChaos", action="pod-kill", selector=escaping)
    async with injected(sandbox, fault) as on:
        assert "doomed" not in lab.kubectl("get", "pods", "-n", lab.namespace)
        lab.apply(lab.pod("doomed"))
        await faults.inject(sandbox, fault, on.undo)
        assert await on.on()
    assert "deletionTimestamp" not in lab.get("pod", "doomed")["metadata"]


async def test_container_kill_restarts_the_container(lab, sandbox):
    async with injected(
        sandbox, chaos("PodChaos", "crashing", action="container-kill", containerNames=["main"])
    ):
        last = await eventually("a restart", lambda: lab.container("crashing")["lastState"])
        assert last["terminated"]["exitCode"] == 137


async def test_pod_failure_swaps_the_image_and_puts_it_back(lab, sandbox):
    own = builtin.pause().reference
    async with injected(sandbox, chaos("PodChaos", "paused", action="pod-failure")) as fault:
        pod = lab.get("pod", "paused")
        assert pod["spec"]["containers"][0]["image"] == "gcr.io/google-containers/pause:latest"
        assert pod["metadata"]["annotations"]["main-normal"] == own
        await eventually("the container to be replaced", lambda: lab.container("paused")["restartCount"])
        assert await fault.on()
    pod = lab.get("pod", "paused")
    assert pod["spec"]["containers"][0]["image"] == own
    assert "main-normal" not in pod["metadata"]["annotations"]


async def test_stress_counts_against_the_container(lab, sandbox):
    def usage():
        script = (
            "cd /sys/fs/cgroup; cat cpu/cpu.stat memory/memory.stat cpu.stat memory.stat 2>/dev/null; true"
        )
        counters = dict(line.split() for line in lab.sh("other", script).splitlines())
        return int(counters["nr_throttled"]), int(counters.get("rss") or counters["anon"]) >> 20

    throttled, _ = usage()
    stressors = {"cpu": {"workers": 1}, "memory": {"workers": 1, "size": "48MiB"}}
    async with injected(sandbox, chaos("StressChaos", "other", stressors=stressors)) as fault:
        await eventually("the load", lambda: (now := usage())[0] > throttled + 10 and now[1] >= 48)
        assert "stress-ng" in lab.sh("other", "ps")
        assert await fault.on()
    assert usage()[1] < 16
    assert "stress-ng" not in lab.sh("other", "ps -o stat,comm | grep -v ^Z")


async def test_faults_outlive_a_restart_of_the_node_agent_and_still_come_off(cluster, lab, sandbox):
    delay = chaos("NetworkChaos", "db", action="delay", delay={"latency": "400ms"})
    stress = chaos("StressChaos", "other", stressors={"cpu": {"workers": 1, "load": 5}})
    async with injected(sandbox, delay), injected(sandbox, stress):
        request = cluster.folder / "restart/node-agent"
        request.touch()
        await eventually("the restart", lambda: not request.exists())
        await eventually("the delay", lambda: lab.seconds("web", lab.db) >= 0.78)
        assert "stress-ng" in lab.sh("other", "ps -o stat,comm | grep -v ^Z")
    assert "stress-ng" not in lab.sh("other", "ps -o stat,comm | grep -v ^Z")


async def test_a_replaced_pod_ends_the_fault_although_the_records_say_injected(lab, sandbox):
    async with injected(sandbox, chaos("NetworkChaos", "replaced", action="partition")) as fault:
        lab.kubectl("delete", "pod", "replaced", "-n", lab.namespace)
        lab.apply(lab.pod("replaced"))
        status = lab.get("networkchaos", fault.name, namespace=lab.support_namespace)["status"]
        assert {"type": "AllInjected", "status": "True"} in status["conditions"]
        assert not await fault.on()


async def test_the_banks_database_frees_the_locks_of_a_pod_that_went_unheard(lab, sandbox):
    """Replacing a pod that is cut off is a right repair, yet its goodbye is lost with its other packets."""
    image = builtin.postgres().reference
    chart = render(json.dumps({"namespace": lab.namespace, "images": {"postgres": image}}))
    lab.apply(*(item for name, item in chart.items() if "/granary" in name))
    lab.kubectl("rollout", "status", "deployment/granary", "-n", lab.namespace, "--timeout=120s")
    psql = "psql -At postgresql://bank:change-me@granary/bank"

    def client(pod, script):
        script = f"until pg_isready -qh granary; do sleep 0.2; done; {script}; sleep 600"
        return lab.pod(pod, command=["sh", "-c", script], image=image)

    def hold(pod, lock, then=""):
        return client(pod, f"(echo 'SELECT pg_advisory_lock({lock});{then}'; sleep 600) | {psql}")

    def locks():
        query = "SELECT objid FROM pg_locks WHERE locktype = 'advisory'"
        return set(lab.sh("idle", f'{psql} -c "{query}" || true').split())

    on_call = "psql postgresql://readonly:change-me-too@granary/bank"
    rows = "COPY (SELECT repeat('x', 1000) FROM generate_series(1, 30000)) TO STDOUT"
    slow_reader = client("reader", f'{on_call} -c "{rows}" | (sleep 15; wc -l)')
    # Keepalives find the silent one. They are not sent while an answer is still on its way.
    lab.apply(
        hold("idle", 1), hold("silent", 2), hold("answered", 3, "SELECT pg_sleep(1) \\watch 0"), slow_reader
    )
    lab.kubectl(
        "wait", "pod/idle", "pod/reader", "-n", lab.namespace, "--for=condition=Ready", "--timeout=120s"
    )
    await eventually("the locks", lambda: locks() == {"1", "2", "3"})
    for pod in ("silent", "answered"):
        async with injected(sandbox, chaos("NetworkChaos", pod, action="loss", loss={"loss": "100"})):
            # With no grace period, the pod's object and so the fault would go before its network does.
            lab.kubectl("delete", "pod", pod, "-n", lab.namespace, "--grace-period=1")
    await eventually("all but the live session to end", lambda: locks() == {"1"})
    assert (
        await eventually("the reader", lambda: lab.kubectl("logs", "reader", "-n", lab.namespace))
        == "30000\n"
    )


async def test_a_duration_ends_the_fault_and_keeps_the_resource(lab, sandbox):
    async with injected(sandbox, chaos("NetworkChaos", action="partition", duration="4s")) as fault:
        lab.kubectl(
            "wait", "networkchaos", fault.name, "-n", lab.support_namespace, "--for=condition=AllRecovered"
        )
        assert lab.reaches("web", lab.db)
        assert not await fault.on()


@pytest.mark.parametrize("selector", [{"labelSelectors": {"app": "nobody"}}, {"nodes": ["elsewhere"]}])
async def test_a_selector_that_matches_nothing_is_refused(sandbox, selector):
    with pytest.raises(Unmeasurable, match=r"No pod matches|no pod is selected"):
        async with injected(sandbox, chaos("NetworkChaos", "web", action="partition", selector=selector)):
            pass


async def test_a_kind_that_the_cluster_lacks_is_refused(sandbox):
    with pytest.raises(Unmeasurable, match="has no TimeChaos"):
        async with injected(sandbox, SAMPLES["TimeChaos"]):
            pass


async def test_ingress_policy_admits_by_pod_namespace_and_named_port_and_spares_probes(lab):
    named, unnamed = f"{lab.ip['probed']}:8080", f"{lab.ip['probed']}:8081"
    support_namespace = {
        "namespaceSelector": {"matchLabels": {"kubernetes.io/metadata.name": lab.support_namespace}}
    }
    rules = [
        {"from": [{"podSelector": {"matchLabels": {"app": "web"}}}], "ports": [{"port": "http"}]},
        {"from": [support_namespace], "ports": [{"port": 8081, "endPort": 8090}]},
    ]
    lab.apply(lab.policy("in", {"podSelector": {"matchLabels": {"app": "probed"}}, "ingress": rules}))
    await eventually("the policy", lambda: not lab.reaches("other", named, unnamed))
    assert lab.reaches("web", named, unnamed) == {named}
    assert lab.reaches("web", named, unnamed, namespace=lab.support_namespace) == {unnamed}
    assert lab.container("probed")["ready"]
    lab.kubectl("delete", "networkpolicy", "in", "-n", lab.namespace)
    await eventually("the policy to go", lambda: lab.reaches("other", named))


async def test_egress_policy_holds_from_a_new_pods_first_packet(lab):
    dns = {"namespaceSelector": {}, "podSelector": {"matchLabels": {"k8s-app": "kube-dns"}}}
    block = {"cidr": str(ip_network(f"{lab.ip['db']}/16", strict=False)), "except": [f"{lab.ip['other']}/32"]}
    rules = [
        {"to": [dns]},
        {"to": [{"podSelector": {"matchLabels": {"app": "db"}}}]},
        {"to": [{"ipBlock": block}], "ports": [{"port": 8081}]},
    ]
    selector = {"matchLabels": {"app": "newcomer"}}
    lab.apply(lab.policy("out", {"podSelector": selector, "policyTypes": ["Egress"], "egress": rules}))
    allowed = {"db:8080", f"{lab.ip['web']}:8081"}
    refused = {lab.other, f"{lab.ip['other']}:8081", f"{lab.ip['web']}:8080"}
    script = "".join(
        f"(timeout 2 wget -qO/dev/null http://{url} && echo {url}) & " for url in allowed | refused
    )
    script += "(timeout 2 nc $KUBERNETES_SERVICE_HOST 443 -e true && echo api) & wait; echo done; sleep 600"
    lab.apply(lab.pod("newcomer", command=["sh", "-c", f"exec 2>/dev/null; {script}"]))
    lab.kubectl("wait", "pod/newcomer", "-n", lab.namespace, "--for=condition=Ready")
    logs = ("logs", "newcomer", "-n", lab.namespace)
    await eventually("its report", lambda: "done" in lab.kubectl(*logs))
    assert set(lab.kubectl(*logs).split()) == allowed | {"done"}
    assert lab.sh("web", "nc $KUBERNETES_SERVICE_HOST 443 -e true && echo api") == "api\n"


def every_fault() -> list[Chaos]:
    applications = builtin_applications()
    drawn = [
        draw(applications[scenario.spec.application], scenario, seed, "abcde").scenario
        for scenario in builtin_scenarios().values()
        if any(fault.chaos for fault in scenario.spec.faults)
        for seed in (None, 1)
    ]
    return [*SAMPLES.values(), *(fault.chaos for each in drawn for fault in each.spec.faults if fault.chaos)]


@pytest.mark.skipif(not UPSTREAM.is_dir(), reason=f"Chaos Mesh's own CRDs are not in {UPSTREAM}")
def test_upstreams_definitions_accept_every_manifest(lab):
    group = f"{lab.namespace}.example"  # renamed, to leave the cluster's own definitions alone
    definitions = [yaml.load(path.read_text(), yaml.CSafeLoader) for path in UPSTREAM.glob("*.yaml")]
    for definition in definitions:
        definition["spec"]["group"] = group
        definition["metadata"] = {"name": f"{definition['spec']['names']['plural']}.{group}"}
    listed = json.dumps({"apiVersion": "v1", "kind": "List", "items": definitions})

    def submit(*manifests):
        items = [manifest | {"apiVersion": f"{group}/v1alpha1"} for manifest in manifests]
        body = json.dumps({"apiVersion": "v1", "kind": "List", "items": items})
        return lab.kubectl("create", "--dry-run=server", "--validate=strict", "-f-", stdin=body)

    manifests = [
        faults.manifest(
            fault, f"change-{index}", namespace=lab.namespace, support_namespace=lab.support_namespace
        )
        for index, fault in enumerate(every_fault())
    ]
    lab.kubectl("create", "-f-", stdin=listed)
    try:
        lab.kubectl("wait", "--for=condition=Established", "-f-", stdin=listed)
        assert submit(*manifests).count("created") == len(manifests)
        with pytest.raises(UserError, match="unknown field"):
            submit(manifests[0] | {"spec": manifests[0]["spec"] | {"misspelt": 1}})
    finally:
        lab.kubectl("delete", "--wait=false", "-f-", stdin=listed)
