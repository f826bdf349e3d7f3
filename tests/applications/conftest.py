import os

import pytest
from tests.applications.team import Team
from tests.cluster.api_server import api_server

from sredrill.infra.assets import asset
from sredrill.infra.programs import program


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with api_server(tmp_path_factory.mktemp("server")) as server:
        server.kubectl("create", "namespace", "sredrill")
        server.kubectl("label", "namespace", "sredrill", "pod-security.kubernetes.io/warn=restricted")
        parts = ("rbac", "loans", "admission", "operator")
        only = [f"--show-only=templates/{each}.yaml" for each in parts]
        server.kubectl("create", "namespace", "ops-oncall")
        server.kubectl(
            "apply", "-f-", stdin=server.helm("template", asset("charts/sredrill"), "-nsredrill", *only)
        )
        yield server


@pytest.fixture
def team(server, tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(program("helm").parent), prepend=os.pathsep)
    return Team(server, tmp_path)
