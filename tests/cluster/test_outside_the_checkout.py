"""A wheel and a git URL, installed elsewhere, each hold all that the demo needs."""

import json
import os
import sys

import pytest
from uv import find_uv_bin

from sredrill.infra.assets import ROOT
from sredrill.infra.cache import cache_dir
from sredrill.infra.commands import run
from sredrill.infra.programs import program

# What `sredrill demo` reads and imports, short of starting the cluster.
_REHEARSAL = """
import importlib, json, pkgutil, sys
from sredrill.infra.assets import ROOT, asset
from sredrill.scenarios import files, source
from sredrill.scenarios.variation import draw
from sredrill.devcluster import publish
from sredrill.devcluster.images import source as image
import sredrill

for module in pkgutil.walk_packages(sredrill.__path__, "sredrill."):
    if not module.name.endswith("__main__"):
        importlib.import_module(module.name)
(run,) = files.load(asset("examples/evalrun.yaml"))
scenarios, applications = files.builtin_scenarios(), files.builtin_applications()
for scenario in (scenarios[name] for name in run.spec.scenarios):
    assert source.source_files(draw(applications[scenario.spec.application], scenario, 1, "check"))
assert image.requirements() and image.installed_files()
assert all("Dockerfile" in context() for _, context in publish.IMAGES.values())
print(json.dumps({"root": str(ROOT), "scenarios": run.spec.scenarios}))
"""


@pytest.mark.long
@pytest.mark.parametrize("way", ["wheel", "git"])
def test_it_installs_and_works_outside_the_checkout(way, tmp_path):
    uv, venv = find_uv_bin(), tmp_path / "venv"
    package = f"git+{ROOT.as_uri()}"
    if way == "wheel":
        run(uv, "build", "--wheel", f"--out-dir={tmp_path}", ROOT)
        package = next(tmp_path.glob("*.whl"))
    run(uv, "venv", f"--python={sys.executable}", venv, cwd=tmp_path)
    run(uv, "pip", "install", f"--python={venv}", package, cwd=tmp_path)

    env = {"PATH": os.defpath, "HOME": str(tmp_path), "SREDRILL_CACHE": str(cache_dir())}

    def installed(name, *arguments):
        return run(venv / "bin" / name, *arguments, env=env, cwd=tmp_path)

    found = json.loads(installed("python", "-c", _REHEARSAL))
    assert found["root"].startswith(str(venv))
    chart = run(program("helm"), "template", "x", f"{found['root']}/charts/sredrill", "--include-crds")
    assert "evalruns.sredrill.dev" in chart
    assert all(f"name: {name}\n" in chart for name in found["scenarios"])
    installed("sredrill", "scenario", "lint", f"{found['root']}/scenarios/{found['scenarios'][0]}.yaml")

    (tmp_path / "outcomes.csv").write_text("agent,scenario,repeat,passed\na,one,1,true\nb,one,1,false\n")
    installed("sredrill", "report", "outcomes.csv")
    assert [page for page in tmp_path.rglob("index.html") if venv not in page.parents]
