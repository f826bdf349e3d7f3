"""Confines a sandbox in which an agent may write, and so may run its own code in the application's pods.

It is isolated before the baseline, so that an application that cannot live so is never broken.
The policy speaks only of egress: one that allowed ingress would cancel a fault that denies it.
"""

from dataclasses import dataclass
from urllib.parse import urlsplit

from sredrill.api.base import GROUP
from sredrill.api.change import DEFAULT_LIMITS, EGRESS_POLICY, QUOTA, WriteAccess
from sredrill.api.quantity import quantity
from sredrill.errors import Unmeasurable
from sredrill.gateway import harness_words
from sredrill.gateway.channels.kubernetes.rules import containers_of, leads_out
from sredrill.infra.kube import Kube, Object, find_all, new_object
from sredrill.infra.settings import Settings
from sredrill.infra.waiting import until
from sredrill.sandbox import archive, capacity, jaeger, namespaces, own_aws, peers, repository
from sredrill.scenarios.variation import Variation

EDITOR = "editor"
_WORKLOADS = ("Deployment", "StatefulSet", "DaemonSet", "Job", "CronJob")
_TELEMETRY = ["prometheus", "alertmanager", "grafana", jaeger.NAME, archive.NAME]
_DEFAULT_LIMIT = "256Mi"
_MIB = 2**20


@dataclass(frozen=True)
class Isolation:
    kube: Kube
    settings: Settings
    variation: Variation

    @property
    def _namespace(self) -> str:
        return self.variation.namespace

    @property
    def _support_namespace(self) -> str:
        return namespaces.support_namespace_of(self._namespace)

    async def prepare(self) -> None:
        """Before the application is installed."""
        kube, namespace = self.kube, self._namespace
        # Not baseline, which leaves a pod raw sockets, and with them another pod's address.
        labels = {f"pod-security.kubernetes.io/{mode}": "restricted" for mode in ("enforce", "warn")}
        await kube.patch("Namespace", namespace, None, {"metadata": {"labels": labels}})
        if self.variation.spec.aws:
            await own_aws.start(kube, self.settings, self._support_namespace)
        await kube.apply(self._callers_policy())
        default = new_object("ServiceAccount", "default", namespace, automountServiceAccountToken=False)
        await kube.apply(default)
        await kube.apply(new_object("ServiceAccount", EDITOR, self._support_namespace))
        await kube.apply(
            namespaces.binding(EDITOR, namespace, "sandbox-editor", (self._support_namespace, EDITOR))
        )

    async def close(self) -> None:
        """Once it is installed, since what it needs is read from its objects."""
        workloads = await self._find(*_WORKLOADS)
        await self._check(workloads)
        egress = [{"to": [{"podSelector": {}}]}, peers.dns(), *self._servers(), *await self._partners()]
        defaults = {"default": {"memory": _DEFAULT_LIMIT}, "defaultRequest": {"cpu": "5m", "memory": "16Mi"}}
        policy = {"podSelector": {}, "policyTypes": ["Egress"], "egress": egress}
        for kind, name, spec in (
            ("NetworkPolicy", EGRESS_POLICY, policy),
            # A quota refuses pods that state no needs.
            ("LimitRange", DEFAULT_LIMITS, {"limits": [{"type": "Container", **defaults}]}),
            ("ResourceQuota", QUOTA, {"hard": quota(workloads)}),
        ):
            note = {"description": "Standard for every namespace. Managed by the platform team."}
            metadata = {"name": name, "namespace": self._namespace, "annotations": note}
            await self.kube.apply({"kind": kind, "metadata": metadata, "spec": spec})

        async def counted() -> bool:
            found = await self.kube.get("ResourceQuota", QUOTA, self._namespace) or {}
            return bool(found.get("status", {}).get("used"))

        await until("the quota to be counted", counted, seconds=60, every=0.2)

    async def access(self) -> WriteAccess:
        """Once the fault is on. What the application has used by then is what an agent may use."""
        kube = self.kube
        if not await kube.get("NetworkPolicy", EGRESS_POLICY, self._namespace):
            raise Unmeasurable("NotWalled", "The sandbox was not built for repairs")
        workloads = await self._find(*_WORKLOADS)
        await self._check(workloads)
        running = workloads + await self._find("ReplicaSet", "Pod")
        images = {container["image"] for each in running for container in containers_of(each)}
        if self.settings.images.operator in images:
            raise Unmeasurable(
                "NotWalled", "The application runs the operator's image, which names the harness"
            )
        token = await namespaces.token(kube, self._namespace, EDITOR)
        source = await repository.access(kube, self.settings, self.variation, "write")
        access = WriteAccess(
            kubernetes_token=token,
            images=sorted(image for image in images if not harness_words.find(image)),
            external_names=await self._external_names(),
            repository_token=source.token if source else "",
        )
        # For the admission policy.
        lists = {"images": access.images, "external-names": access.external_names}
        annotations = {f"{GROUP}/{name}": " ".join(members) for name, members in lists.items()}
        await kube.patch("Namespace", self._namespace, None, {"metadata": {"annotations": annotations}})
        return access

    async def _find(self, *kinds: str) -> list[Object]:
        return await find_all(self.kube, kinds, self._namespace)

    async def _check(self, workloads: list[Object]) -> None:
        for policy in await self._find("NetworkPolicy"):
            if (name := policy["metadata"]["name"]) != EGRESS_POLICY and leads_out(policy):
                raise Unmeasurable(
                    "NotWalled",
                    f"NetworkPolicy {name} allows egress beyond its namespace. For repairs, remove that.",
                )
        for workload in workloads:
            kind, name = workload["kind"], workload["metadata"]["name"]
            tried = await self.kube.request(
                *("PATCH", kind, name, self._namespace),
                body={},
                content_type="application/merge-patch+json",
                params={"dryRun": "All"},
            )
            if "PodSecurity" in (warning := tried.headers.get("warning", "")):
                raise Unmeasurable(
                    "NotWalled", f"Repairs need the restricted Pod Security level. {kind} {name}: {warning}"
                )

    def _callers_policy(self) -> Object:
        """The load calls the application, whose reply can redirect it to any address."""

        def all_but(*names: str) -> Object:
            named = {"key": "app.kubernetes.io/name", "operator": "NotIn", "values": names}
            return {"podSelector": {"matchExpressions": [named]}}

        egress = [{"to": [peers.namespace(self._namespace), all_but(*_TELEMETRY)]}, peers.dns()]
        spec = all_but(*_TELEMETRY, own_aws.NAME) | {"policyTypes": ["Egress"], "egress": egress}
        return new_object("NetworkPolicy", "callers", self._support_namespace, spec=spec)

    def _servers(self) -> list[Object]:
        rules, spec = [], self.variation.spec
        if spec.source:
            git = peers.pods(self.settings.tooling_namespace, {"app.kubernetes.io/name": "git"})
            rules.append({"to": [git], "ports": [{"port": urlsplit(self.settings.git_url).port}]})
        if spec.aws:
            aws = peers.pods(self._support_namespace, own_aws.LABELS)
            rules.append({"to": [aws], "ports": [{"port": own_aws.PORT}]})
        if self.variation.scenario.spec.traces:
            rules.append(jaeger.egress(self._support_namespace))
        return rules

    async def _external_names(self) -> list[str]:
        return sorted(
            {name for each in await self._find("Service") if (name := each["spec"].get("externalName"))}
        )

    async def _partners(self) -> list[Object]:
        """The outside services in the support namespace to which the chart's ExternalName Services point."""
        wanted = {tuple(name.split(".")[:2]) for name in await self._external_names()}
        load = self.variation.spec.load
        return [
            {
                "to": [peers.pods(self._support_namespace, spec["selector"])],
                "ports": [
                    {"protocol": port["protocol"], "port": port["targetPort"]} for port in spec["ports"]
                ],
            }
            for service in await self.kube.find("Service", self._support_namespace)
            if ((name := service["metadata"]["name"]), self._support_namespace) in wanted
            and (spec := service["spec"]).get("selector")
            and not (load and load.service == name)
        ]


def quota(workloads: list[Object]) -> dict[str, str]:
    """Twice what the application has, and a margin: enough for any repair, and not enough to fill a node."""
    requested = capacity.of_manifests(workloads)
    limits = sum(
        quantity(container.get("resources", {}).get("limits", {}).get("memory", _DEFAULT_LIMIT))
        * workload["spec"].get("replicas", 1)
        for workload in workloads
        for container in containers_of(workload)
    )
    pods = 2 * requested.pods + 10
    hard = {
        "pods": pods,
        "count/pods": 3 * pods,  # with those that have finished
        "count/jobs.batch": 3 * pods,
        "requests.cpu": f"{2 * requested.millicores + 500}m",
        "requests.memory": f"{2 * requested.memory // _MIB + 1024}Mi",
        "limits.memory": f"{int(2 * limits // _MIB) + 2048}Mi",
        "services.nodeports": 0,
        "services.loadbalancers": 0,
    }
    return {name: str(amount) for name, amount in hard.items()}
