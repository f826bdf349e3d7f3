"""A small chart, and a team that deploys it with the real Helm."""

import itertools
import shutil

from tests.cluster.api_server import OPERATOR

from sredrill.infra.settings import Settings
from sredrill.infra.waiting import now, until
from sredrill.sandbox import restore_points
from sredrill.sandbox.team import TeamRelease

SETTINGS = """
apiVersion: v1
kind: ConfigMap
metadata: {name: {{ .Chart.Name }}}
data:
  port: {{ quote .Values.web.port }}
  tag: {{ .Values.web.tag }}
  probe: {{ .Values.probe | default "none" }}
  chart: {{ quote .Chart.Version }}
  {{- with (.Values.global).proxy }}
  proxy: {{ . }}
  {{- end }}
"""
HOOK = """
apiVersion: v1
kind: ConfigMap
metadata: {name: {{ .Chart.Name }}-hook, annotations: {helm.sh/hook: "pre-rollback,pre-delete"}}
data:
  port: {{ quote .Values.web.port }}
  run: {{ randAlpha 8 | quote }}
"""
FAULT = {"web": {"port": 5}, "probe": None}
SOUND = {"port": "80", "tag": "old", "probe": "http", "chart": "1.0.0"}
_numbers = itertools.count()


def write_chart(folder, version, subchart=False):
    shutil.rmtree(folder, ignore_errors=True)
    (folder / "templates").mkdir(parents=True)
    listed = "dependencies: [{name: store, version: 1.0.0, alias: cache}]" * subchart
    (folder / "Chart.yaml").write_text(f"apiVersion: v2\nname: {folder.name}\nversion: {version}\n{listed}")
    (folder / "values.yaml").write_text("web: {port: 80, tag: default}\nprobe: http")
    (folder / "templates/settings.yaml").write_text(SETTINGS)
    (folder / "templates/hook.yaml").write_text(HOOK)
    if subchart:
        write_chart(folder / "charts/store", "1.0.0")
    return folder


class Team:
    def __init__(self, server, folder):
        self.server, self.folder, self.namespace = server, folder, f"team-{next(_numbers)}"

    def helm(self, verb, *arguments):
        return self.server.helm(verb, "shop", *arguments, f"-n{self.namespace}")

    async def lend(self, *faults, subchart=False):
        """Installs the release, and returns it as the operator sees it."""
        self.chart = write_chart(self.folder / "ours/shop", "1.0.0", subchart)
        self.helm("install", self.chart, "--create-namespace", "--set=web.tag=old")
        self.server.kubectl("label", "namespace", self.namespace, "sredrill.dev/opt-in=helm")
        self.kube = await self.server.connect(OPERATOR)
        self.settings = Settings.model_validate_json(
            self.server.get("-nsredrill", "cm/settings")["data"]["settings.json"]
        )
        self.restore_point = restore_points.RestorePoint(
            namespace=self.namespace,
            sandbox=f"{self.namespace}-x{self.namespace[5:]}",
            since=now(),
            release="shop",
            faults=list(faults),
            revision=1,
        )
        await restore_points.bind(self.kube, self.settings, self.restore_point, chaos=False)

        async def may_read():
            return await self.kube.find("Secret", self.namespace)

        await until("the binding", may_read, seconds=30, every=0.1)
        return TeamRelease(self.kube, "shop", self.namespace, self.chart, faults=list(faults))

    def deploy(self, *options, version="2.0.0", subchart=False):
        self.helm("upgrade", write_chart(self.folder / "theirs/shop", version, subchart), *options)

    def runs(self, name="shop"):
        return self.server.get(f"-n{self.namespace}", f"cm/{name}")["data"]
