import zipfile

from uv import find_uv_bin

from sredrill.devcluster.images import source
from sredrill.infra.assets import ROOT
from sredrill.infra.commands import run


def test_the_wheel_holds_all_that_up_needs_and_the_embedded_image_all_but_the_keys(tmp_path):
    run(find_uv_bin(), "build", "--wheel", f"--out-dir={tmp_path}", ROOT)
    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        shipped = {name for name in wheel.namelist() if ".dist-info/" not in name}
    in_image = {name for name in source.installed_files() if ".dist-info/" not in name}
    build_files = {f"sredrill/_assets/{name}" for name in source.checkout_files() if "/" not in name}
    answer_keys = {name for name in shipped if "/_assets/" in name and "/scenarios/" in name}
    assert "sredrill/_assets/scenarios/memory-limit.yaml" in answer_keys
    assert shipped - answer_keys == in_image | build_files
    assert "sredrill/_assets/charts/sredrill/crds/evalruns.yaml" in shipped, "the chart's links are followed"
