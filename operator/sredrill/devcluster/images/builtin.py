"""The images that the operator's chart names, assembled to behave as upstream's do."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from sredrill.devcluster.images import layers, source
from sredrill.devcluster.images.oci import Image, Layer
from sredrill.infra.cache import fingerprint
from sredrill.infra.programs import POSTGRES, VALKEY, program, unpacked

_BIN = f"{layers.PREFIX}/bin"
_PYTHON_ENV = {"PYTHONUNBUFFERED": "1"}
# moto's `server` extra adds CloudFormation's linter and its algebra system, which triple the image.
_MOTO = ["moto[dynamodb,s3,ssm]", "flask", "flask-cors"]


def pause() -> Image:
    """Holds each pod's namespaces open. It is also a plain shell to debug with."""
    return Image("busybox", [layers.base()], user=65534, command=["sleep", "infinity"])


def python() -> Image:
    return Image("python", _stack(layers.python), user=10001, env=_PYTHON_ENV, command=["python"])


def operator() -> Image:
    stack = _stack(
        layers.python,
        lambda: layers.python_packages("runtime", source.requirements(), source.lines_of("constraints.txt")),
        _git,
        lambda: _programs("clients", "helm", "kubectl"),
        _source,
    )
    return Image("runtime", stack, user=10001, env=_PYTHON_ENV, command=["sredrill"])


def bank() -> Image:
    wanted, pins = source.lines_of("fixtures-app/requirements.txt"), source.lines_of("constraints.txt")
    stack = _stack(layers.python, lambda: layers.python_packages("bank", wanted, pins))
    return Image("python-service", stack, user=10001, env=_PYTHON_ENV, command=["python"])


def moto() -> Image:
    pins = source.lines_of("constraints.txt")
    stack = _stack(layers.python, lambda: layers.python_packages("moto", _MOTO, pins))
    return Image("cloud-api", stack, user=10001, env=_PYTHON_ENV, command=["moto_server"])


def postgres() -> Image:
    return Image("postgres", _stack(lambda: layers.conda_packages("postgres", [POSTGRES])), user=999)


def valkey() -> Image:
    return Image("valkey", _stack(lambda: layers.conda_packages("valkey", [VALKEY])), user=999)


def prometheus() -> Image:
    return Image("prometheus", _stack(lambda: _programs("prometheus", "prometheus")), user=65534)


def alertmanager() -> Image:
    return Image("alertmanager", _stack(_alertmanager), user=65534)


def jaeger() -> Image:
    stack = _stack(lambda: layers.files("jaeger", {"go/bin/all-in-one-linux": program("jaeger-all-in-one")}))
    return Image("jaeger", stack, user=65534)


def gitea() -> Image:
    stack = _stack(
        _git,
        lambda: layers.files("gitea", {f"{_BIN}/gitea": program("gitea"), "usr/bin/bash": program("bash")}),
    )
    return Image("gitea", stack, user=1000)


# By their keys under the chart's `images`, slowest first.
CHART_IMAGES: dict[str, Callable[[], Image]] = {
    build.__name__: build
    for build in (operator, moto, bank, gitea, postgres, valkey, prometheus, jaeger, alertmanager)
}


def _stack(*builders: Callable[[], Layer]) -> list[Layer]:
    with ThreadPoolExecutor(len(builders) + 1) as pool:
        return list(pool.map(lambda build: build(), [layers.base, *builders]))


def _git() -> Layer:
    return layers.conda_packages("git", ["git=2.56.0"], without=["perl"])


def _programs(name: str, *programs: str) -> Layer:
    return layers.files(name, {f"{_BIN}/{each}": program(each) for each in programs})


def _alertmanager() -> Layer:
    root, file = unpacked("alertmanager")
    templates = "usr/share/prometheus"  # Debian's build reads them instead of embedding them
    return layers.files("alertmanager", {"usr/bin/alertmanager": file, templates: root / templates})


def _source() -> Layer:
    """The top layer, and the only one that an edit rebuilds."""
    files = source.installed_files()

    def fill(root: Path) -> None:
        source.write_tree(files, root / layers.SITE_PACKAGES)
        layers.compile_bytecode(root)
        script = f"#!/{_BIN}/python\nfrom sredrill.cli.main import main\n\nmain()\n"
        source.write_tree({"sredrill": script.encode()}, root / _BIN)
        (root / _BIN / "sredrill").chmod(0o755)

    return layers.layer("source", fingerprint(files), fill)
