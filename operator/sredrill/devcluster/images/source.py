"""sredrill's own files, read the same way from a checkout and from an installed wheel."""

import os
import re
from importlib import metadata
from pathlib import Path

import sredrill
import sredrill_judges
from sredrill.infra import assets

_ASSETS = ("charts", "crds", "scenarios", "fixtures-app", "examples")
_BUILD_FILES = ("Dockerfile", "README.md", "constraints.txt", "kind-config.yaml", "pyproject.toml")
PACKAGE = Path(sredrill.__file__).parent
_JUDGES = Path(sredrill_judges.__file__).parent
# Only `cluster up` uses these, and they weigh 100 MB.
_HOST_ONLY = ("uv", "py-rattler")


def read_tree(folder: Path) -> dict[str, bytes]:
    """Contents by relative path, following links, without caches or local secrets."""
    found = {}
    for parent, folders, names in os.walk(folder, followlinks=True):
        folders[:] = [name for name in folders if name not in ("__pycache__", "_assets") and name[0] != "."]
        for path in (Path(parent, name) for name in names if not name.startswith(".env")):
            if path.is_file():
                found[path.relative_to(folder).as_posix()] = path.read_bytes()
    return dict(sorted(found.items()))


def write_tree(files: dict[str, bytes], folder: Path) -> None:
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content)


def installed_files() -> dict[str, bytes]:
    """What the wheel would put in site-packages, less the answer keys: agents may run in this image."""
    everything = _gather("sredrill", "sredrill_judges", "sredrill/_assets/")
    keys = re.compile(r"sredrill/_assets/(.*/)?scenarios/")
    files = {name: content for name, content in everything.items() if not keys.match(name)}
    version = metadata.version("sredrill")
    about = f"Metadata-Version: 2.1\nName: sredrill\nVersion: {version}\n"
    return {**files, f"sredrill-{version}.dist-info/METADATA": about.encode()}


def checkout_files() -> dict[str, bytes]:
    """What the Dockerfile needs of a checkout."""
    loose = {name: assets.asset(name).read_bytes() for name in _BUILD_FILES}
    return {**_gather("operator/sredrill", "judges/sredrill_judges", ""), **loose}


def requirements() -> list[str]:
    wanted = metadata.requires("sredrill") or []
    return [line for line in wanted if "extra ==" not in line and line not in _HOST_ONLY]


def lines_of(relative: str) -> list[str]:
    return assets.asset(relative).read_text().splitlines()


def _gather(package: str, judges: str, asset_prefix: str) -> dict[str, bytes]:
    folders = {package: PACKAGE, judges: _JUDGES}
    folders.update({asset_prefix + name: assets.ROOT / name for name in _ASSETS})
    return {
        f"{target}/{name}": content
        for target, folder in folders.items()
        for name, content in read_tree(folder).items()
    }
