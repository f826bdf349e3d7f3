"""The layers that images are made of. Each is built once for its inputs, and kept."""

import hashlib
import shutil
import subprocess
import sysconfig
import tempfile
from collections.abc import Callable, Collection, Mapping, Sequence
from pathlib import Path

from sredrill.devcluster.images.oci import Layer
from sredrill.infra import conda, debian
from sredrill.infra.cache import cached
from sredrill.infra.commands import run
from sredrill.infra.programs import PYTHON, program

PREFIX = "usr/local"
_STDLIB = f"{PREFIX}/lib/python{'.'.join(PYTHON.partition('=')[2].split('.')[:2])}"
SITE_PACKAGES = f"{_STDLIB}/site-packages"
_USERS = {"root": 0, "postgres": 999, "git": 1000, "app": 10001, "nobody": 65534}
_BUILD_ONLY = [
    "conda-meta",
    "include",
    "man",
    "share/doc",
    "share/man",
    "share/info",
    "share/locale",
    "lib/*.a",
]

sysconfig.get_config_vars()  # uv's finder reads these, and threads race to load them before Python 3.12


def layer(name: str, inputs: object, fill: Callable[[Path], None]) -> Layer:
    """A layer of whatever `fill` puts in the root it is given. `inputs` must name all that it depends on.

    /bin and /lib are links into /usr, so write there.
    """

    def build(folder: Path) -> None:
        root, tar = folder / "root", folder / "layer.tar"
        root.mkdir()
        fill(root)
        reproducible = ["--sort=name", "--mtime=@946684800", "--owner=0", "--group=0", "--numeric-owner"]
        # 1 is "file changed as we read it". Installers hard-link from their caches, so a layer that is
        # built beside this one changes the link counts of its files. Failures exit with 2.
        run("tar", "-cf", tar, *reproducible, "--mode=go+rX", "-C", root, ".", harmless_exit=1)
        with tar.open("rb") as file:
            (folder / "digest").write_text(f"sha256:{hashlib.file_digest(file, 'sha256').hexdigest()}")
        shutil.rmtree(root)

    folder = cached(f"layers/{name}", inputs, build)
    return Layer(folder / "layer.tar", (folder / "digest").read_text())


def base() -> Layer:
    """What every image stands on: the C and C++ libraries, a shell with its tools, users and /tmp."""
    libraries = ["libc6", "libc-bin", "libgcc-s1", "libstdc++6", "zlib1g"]

    def fill(root: Path) -> None:
        with tempfile.TemporaryDirectory() as scratch:
            debian.unpack(libraries, Path(scratch))
            for name in ("lib", "lib64"):
                for found in (Path(scratch, name), Path(scratch, "usr", name)):
                    if found.is_dir():
                        shutil.copytree(found, root / "usr" / name, symlinks=True, dirs_exist_ok=True)
        _remove(root, ["usr/lib/*/gconv"])
        for folder in ("usr/bin", "etc", "tmp", "run", "var"):
            (root / folder).mkdir()
        for name in ("bin", "lib", "lib64"):
            (root / name).symlink_to(f"usr/{name}")
        (root / "var/run").symlink_to("../run")
        (root / "tmp").chmod(0o1777)
        shutil.copy(program("busybox"), root / "bin")
        for applet in set(run(program("busybox"), "--list").split()) - {"busybox"}:
            (root / "bin" / applet).symlink_to("busybox")
        users = _USERS.items()
        (root / "etc/passwd").write_text("".join(f"{n}:x:{uid}:{uid}::/tmp:/bin/sh\n" for n, uid in users))
        (root / "etc/group").write_text("".join(f"{n}:x:{uid}:\n" for n, uid in users))
        (root / "etc/nsswitch.conf").write_text("passwd: files\ngroup: files\nhosts: files dns\n")

    return layer("base", (libraries, _USERS), fill)


def files(name: str, sources: Mapping[str, Path]) -> Layer:
    """Files or folders of the program cache, whose paths change when they do, by their path in the image."""

    def fill(root: Path) -> None:
        for target, source in sources.items():
            (root / target).parent.mkdir(parents=True, exist_ok=True)
            if source.is_dir():
                shutil.copytree(source, root / target, symlinks=True)
            else:
                shutil.copy(source, root / target)

    return layer(name, sources, fill)


def conda_packages(name: str, specs: Sequence[str], without: Collection[str] = ()) -> Layer:
    """Packages from conda-forge, in /usr/local. `without` names dependencies that the image never uses."""
    return layer(name, (specs, sorted(without)), lambda root: _install_conda(root, specs, without))


def python() -> Layer:
    def fill(root: Path) -> None:
        _install_conda(root, [PYTHON], ["tk", "ld_impl_linux-64"])
        unused = ["test", "idlelib", "tkinter", "turtledemo", "ensurepip", "lib2to3", "config-*"]
        _remove(root / _STDLIB, unused)
        compile_bytecode(root)

    return layer("python", PYTHON, fill)


def python_packages(name: str, requirements: Sequence[str], constraints: Sequence[str] = ()) -> Layer:
    """Packages from PyPI, to lay over `python()`."""

    def fill(root: Path) -> None:
        from uv import find_uv_bin

        with tempfile.TemporaryDirectory() as scratch:
            Path(scratch, "wanted.txt").write_text("\n".join(requirements))
            Path(scratch, "pins.txt").write_text("\n".join(constraints))
            target = ["--python", str(program("python")), "--prefix", str(root / PREFIX)]
            run(
                find_uv_bin(),
                "pip",
                "install",
                *target,
                "-r",
                "wanted.txt",
                "-c",
                "pins.txt",
                cwd=Path(scratch),
            )
        for script in root.glob(f"{PREFIX}/bin/*"):
            _point_at_image_python(script)
        _remove(root / SITE_PACKAGES, ["numpy/**/tests", "scipy/**/tests", "kubernetes/aio", "**/*.c"])
        compile_bytecode(root)

    return layer(name, (PYTHON, requirements, constraints), fill)


def compile_bytecode(root: Path) -> None:
    """Halves a pod's start. A file that does not compile is left to fail if it is ever imported."""
    options = ["-f", "-qq", "--workers=0", "--invalidation-mode=unchecked-hash", "-s", str(root), "-p", "/"]
    subprocess.run([program("python"), "-I", "-W", "ignore", "-m", "compileall", *options, root], check=False)


def _install_conda(root: Path, specs: Sequence[str], without: Collection[str]) -> None:
    conda.install(specs, root / PREFIX, runs_at=f"/{PREFIX}", without=without)
    _remove(root / PREFIX, _BUILD_ONLY)


def _point_at_image_python(script: Path) -> None:
    if script.is_symlink() or not script.is_file():
        return
    content = script.read_bytes()
    # A long interpreter path is spelt as three lines of shell instead of one.
    header = 3 if content.startswith(b"#!/bin/sh\n'''exec'") else 1
    *lines, body = content.split(b"\n", header)
    if content.startswith(b"#!") and bytes(program("python").parent) in b"".join(lines):
        script.unlink()  # it may be a hard link into the installer's cache
        script.write_bytes(f"#!/{PREFIX}/bin/python\n".encode() + body)
        script.chmod(0o755)


def _remove(folder: Path, patterns: Sequence[str]) -> None:
    for pattern in patterns:
        for path in list(folder.glob(pattern)):
            if path.is_dir() and not path.is_symlink():
                shutil.rmtree(path)
            else:
                path.unlink(missing_ok=True)
