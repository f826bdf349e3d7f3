"""A team that runs the shortener itself, with a real Prometheus and Alertmanager behind a login."""

import json
import secrets
from contextlib import contextmanager
from pathlib import Path

import yaml
from tests.live.kubectl import evalrun, install

from sredrill.infra.assets import asset

CHART = asset("examples/shortener/chart")
IMAGE = yaml.safe_load((CHART / "values.yaml").read_text())["image"]
TOKEN, PASSWORD = "team-token-5f1c0a77", "team-password-93be41d2"


def copy_of(example, name, folder, change=lambda spec: None):
    """The example and its scenarios under other names, so that a user's own copy is left alone."""
    application = yaml.safe_load(asset(example).read_text())
    application["metadata"]["name"] = name
    for field in ("chart", "runbooks"):
        application["spec"][field] = f"file://{asset(example).parent / application['spec'][field]}"
    change(application["spec"])
    documents = [application]
    for path in sorted(asset("examples/shortener/scenarios").glob("*.yaml")):
        scenario = yaml.safe_load(path.read_text())
        scenario["metadata"] = {"name": f"{name}-{path.stem}", "labels": {"application": name}}
        scenario["spec"]["application"] = name
        documents.append(scenario)
    (folder / f"{name}.yaml").write_text(yaml.safe_dump_all(documents))
    return folder / f"{name}.yaml"


def uninstall(kubectl, name):
    kubectl("delete", "-n", "sredrill", "--ignore-not-found", f"application/{name}", f"secret/{name}")
    kubectl("delete", "-n", "sredrill", "scenarios", f"-lapplication={name}")
    kubectl("delete", "-n", "sredrill", "configmaps", f"-lsredrill.dev/application={name}")


def _rules(namespace):
    failing = 'sum(rate(link_requests_total{service="signpost", outcome="error"}[6s])) > 1'
    rules = [
        ("RedirectsFailing", failing, {"namespace": namespace}),
        ("CertificateExpiring", "vector(1)", {"namespace": namespace}),
        ("OtherTeamsTrouble", failing, {"namespace": "elsewhere"}),
        ("Emergency", 'up{service="cabinet"}', {"severity": "critical"}),
    ]
    return [
        {"name": "team", "rules": [{"alert": name, "expr": expr, "labels": to} for name, expr, to in rules]}
    ]


def _door():
    source = (Path(__file__).parents[1] / "doubles/door.py").read_text()
    container = {
        "name": "door",
        "image": IMAGE,
        "command": ["python", "-c", source],
        "env": [{"name": "TOKEN", "value": TOKEN}, {"name": "PASSWORD", "value": PASSWORD}],
    }
    metadata = {"name": "door", "labels": {"app": "door"}}
    ports = [{"name": f"p{port}", "port": port} for port in (9090, 9093)]
    specs = {
        "Pod": {"containers": [container], "terminationGracePeriodSeconds": 0},
        "Service": {"selector": {"app": "door"}, "ports": ports},
    }
    return [
        {"apiVersion": "v1", "kind": kind, "metadata": metadata, "spec": spec} for kind, spec in specs.items()
    ]


class Team:
    def __init__(self, cluster, kubectl, folder, chart):
        self.cluster, self.kubectl, self.folder, self.chart = cluster, kubectl, folder, chart
        self.namespace = f"links-staging-{secrets.token_hex(2)}"
        self.monitoring = f"{self.namespace}-monitoring"

    def helm(self, *arguments):
        return self.cluster.helm(*arguments, f"--namespace={self.namespace}")

    def opt_in(self, level):
        self.kubectl("label", "--overwrite", "namespace", self.namespace, f"sredrill.dev/opt-in{level}")

    def set_emergency(self, on):
        """Prometheus scrapes a pod with these annotations, and its mere presence fires the critical alert."""
        marks = ("prometheus.io/scrape=true", "prometheus.io/port=9000") if on else ("prometheus.io/scrape-",)
        self.kubectl(
            "annotate",
            "--overwrite",
            "pods",
            "-lapp.kubernetes.io/name=cabinet",
            "-n",
            self.namespace,
            *marks,
        )

    def deploy(self, *options):
        kubectl, here, there = self.kubectl, self.namespace, self.monitoring
        self.helm("install", "links", self.chart, "--create-namespace", *options)
        kubectl("annotate", "namespace", here, "chaos-mesh.org/inject=enabled")
        kubectl("create", "namespace", there)
        kubectl("create", "serviceaccount", "viewer", "-n", there)
        kubectl(
            "create",
            "rolebinding",
            "monitoring",
            "-n",
            here,
            "--clusterrole=view",
            f"--serviceaccount={there}:viewer",
        )
        settings = json.loads(kubectl.get("configmap", "settings", "-n", "sredrill")["data"]["settings.json"])
        values = {"namespace": here, "images": settings["images"], "exporter": "localhost:9"}
        values |= {
            "alertRules": _rules(here),
            "scrape": [
                {"port": 8080, "path": "/metrics", "matchLabels": {"app.kubernetes.io/name": "signpost"}}
            ],
        }
        (self.folder / "monitoring.json").write_text(json.dumps(values))
        self.cluster.helm(
            "install",
            "monitoring",
            asset("charts/telemetry"),
            "-n",
            there,
            "-f",
            self.folder / "monitoring.json",
        )
        kubectl(
            "apply",
            "-n",
            there,
            "-f-",
            stdin=json.dumps({"apiVersion": "v1", "kind": "List", "items": _door()}),
        )
        logins = f"--from-literal=token={TOKEN}", f"--from-literal=password={PASSWORD}"
        kubectl("create", "secret", "generic", here, "-n", "sredrill", *logins)
        install(self.cluster, copy_of("examples/shortener-running.yaml", here, self.folder, self._point_here))
        kubectl.until(lambda: "CertificateExpiring" in self._alerts())

    def _alerts(self):
        path = f"/api/v1/namespaces/{self.monitoring}/services/alertmanager:9093/proxy/api/v2/alerts"
        ready = self.kubectl.get("deployment", "alertmanager", "-n", self.monitoring)["status"].get(
            "readyReplicas"
        )
        return self.kubectl.attempt("get", "--raw", path).stdout if ready else ""

    def _point_here(self, spec):
        spec["chart"] = f"file://{self.chart}"
        text = json.dumps(spec["running"]).replace("links-staging", self.namespace)
        for server in ("prometheus", "alertmanager"):
            text = text.replace(f"//{server}.monitoring.", f"//door.{self.monitoring}.")
        spec["running"] = json.loads(text.replace('"name": "monitoring"', f'"name": "{self.namespace}"'))

    def publish_chart(self):
        """Returns the URL of a Helm repository in the cluster."""
        files, there = self.folder / "repository", ("-n", self.monitoring)
        self.cluster.helm("package", self.chart, "--destination", files)
        self.cluster.helm("repo", "index", files)
        self.kubectl("create", "configmap", "charts", f"--from-file={files}", *there)
        container = {
            "name": "charts",
            "image": IMAGE,
            "volumeMounts": [{"name": "charts", "mountPath": "/charts"}],
        }
        container["command"] = ["python", "-m", "http.server", "--directory=/charts"]
        container["readinessProbe"] = {"tcpSocket": {"port": 8000}, "periodSeconds": 1}
        volumes = [{"name": "charts", "configMap": {"name": "charts"}}]
        spec = {"containers": [container], "volumes": volumes, "terminationGracePeriodSeconds": 0}
        self.kubectl("run", "charts", f"--image={IMAGE}", f"--overrides={json.dumps({'spec': spec})}", *there)
        self.kubectl("wait", "pod/charts", "--for=condition=Ready", "--timeout=120s", *there)
        return f"http://{self.kubectl.get('pod', 'charts', *there)['status']['podIP']}:8000"

    def evalrun(self, *scenarios, **spec):
        name = f"team-{secrets.token_hex(3)}"
        return evalrun(name, scenarios=[f"{self.namespace}-{each}" for each in scenarios], **spec)

    def configuration(self):
        found = self.kubectl.get("deployments,services,rolebindings", "-n", self.namespace)["items"]
        return {(each["kind"], each["metadata"]["name"]): each.get("spec") for each in found}


@contextmanager
def team_with(cluster, kubectl, folder, *helm_options, chart=CHART):
    team = Team(cluster, kubectl, folder, chart)
    try:
        team.deploy(*helm_options)
        yield team
    finally:
        uninstall(kubectl, team.namespace)
        kubectl("delete", "namespace", team.namespace, team.monitoring, "--ignore-not-found", "--wait=false")
