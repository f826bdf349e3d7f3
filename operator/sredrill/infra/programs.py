"""Programs that sredrill and its tests run, each fetched on first use."""

import shlex
from dataclasses import dataclass
from pathlib import Path

from sredrill.infra import conda, debian, downloads, machine
from sredrill.infra.cache import cached

KUBERNETES = "1.34.3"
POSTGRES = "postgresql=18.6"
VALKEY = "valkey-server=9.1.0"
PYTHON = "python=3.12.15"

_CONDA = {
    f"kubernetes-client={KUBERNETES}": "kubectl",
    "kubernetes-helm=4.2.0": "helm",
    "gitea=1.25.5": "gitea",
    "git=2.56.0": "git",
    PYTHON: "python",
    POSTGRES: "postgres initdb pg_ctl pg_isready psql",
    VALKEY: "valkey-server valkey-cli",
    f"kubernetes-server={KUBERNETES}": (
        "kube-apiserver kube-controller-manager kube-scheduler kube-proxy kubelet kubeadm"
    ),
    "kubernetes-kind=0.31.0": "kind",
    "actionlint=1.7.12": "actionlint",
    "prometheus=2.34.0": "prometheus",  # Debian's is newer, but cannot discover pods
    "jaeger-all-in-one=1.31.0": "jaeger-all-in-one",
    "seaweedfs=4.18": "weed",
    "etcd=3.4.16": "etcd",
    "coredns=1.8.4": "coredns",
}


@dataclass(frozen=True)
class _Release:
    """Upstream's own build, for the platforms that no package serves."""

    names: tuple[str, ...]
    url: str
    sha256: dict[str, str]
    """By platform."""


_GO_NAMES = {
    "linux-64": ("linux", "amd64"),
    "linux-aarch64": ("linux", "arm64"),
    "osx-arm64": ("darwin", "arm64"),
    "osx-64": ("darwin", "amd64"),
}
# Upstream publishes these beside the files: kubectl.sha256 and sha256sums.txt.
_KUBECTL = _Release(
    ("kubectl",),
    f"https://dl.k8s.io/release/v{KUBERNETES}/bin/{{os}}/{{arch}}/kubectl",
    {
        "linux-aarch64": "46913a7aa0327f6cc2e1cc2775d53c4a2af5e52f7fd8dacbfbfd098e757f19e9",
        "osx-64": "657afbd0e653c4ce3af1b5a645a4eaba282cf8eb2bcda7191ff60866e50e4d7f",
    },
)
_PROMETHEUS = _Release(  # the version of the chart's image
    ("prometheus", "promtool"),
    "https://github.com/prometheus/prometheus/releases/download/v3.5.0/prometheus-3.5.0.{os}-{arch}.tar.gz",
    {
        "linux-64": "e811827af26d822afb09a4f28314f61b618b12cff5369835a67f674d8b46f39a",
        "linux-aarch64": "173389cc42bf09c4e6e54cb53fa07a5a835d7c261e14775d2183181d6e385d1c",
        "osx-arm64": "c17bc2c992f0b5515eebe2b4ccd626214f8e309a0fe6ec40ed13c42ec13d05fb",
        "osx-64": "5856d0c306e7d852d9a79788b20acb630501b3fab120b69f5317d6b0732dea57",
    },
)


@dataclass(frozen=True)
class _Deb:
    """Unpinned, because the version follows the machine's Debian release."""

    package: str
    file: str
    libraries: bool = False
    reads_usr_share: bool = False


_DEBIAN = {
    "promtool": _Deb("prometheus", "bin/promtool"),
    "alertmanager": _Deb("prometheus-alertmanager", "bin/prometheus-alertmanager", reads_usr_share=True),
    "amtool": _Deb("prometheus-alertmanager", "bin/amtool", reads_usr_share=True),
    "containerd": _Deb("containerd", "bin/containerd"),
    "containerd-shim-runc-v2": _Deb("containerd", "bin/containerd-shim-runc-v2"),
    "ctr": _Deb("containerd", "bin/ctr"),
    "crun": _Deb("crun", "bin/crun", libraries=True),  # takes about half of runc's CPU for a container
    "runc": _Deb("runc", "sbin/runc"),
    "bridge": _Deb("containernetworking-plugins", "lib/cni/bridge"),
    "busybox": _Deb("busybox-static", "bin/busybox"),
    "bash": _Deb("bash-static", "bin/bash-static"),
    "nft": _Deb("nftables", "sbin/nft", libraries=True),
    "iptables": _Deb("iptables", "sbin/iptables-nft", libraries=True),
    "ip": _Deb("iproute2", "bin/ip", libraries=True),
    "tc": _Deb("iproute2", "sbin/tc", libraries=True),
    "stress-ng": _Deb("stress-ng", "bin/stress-ng", libraries=True),
    "slirp4netns": _Deb("slirp4netns", "bin/slirp4netns", libraries=True),
}
# Later releases package these separately. As patterns, they match nothing where they do not exist.
_SPLIT_OFF = {"prometheus": ["?exact-name(promtool)"]}


def program(name: str) -> Path:
    """The path of a program, by its upstream name. Safe to call from several threads and processes."""
    if release := _release_of(name):
        return _from_upstream(release) / name
    if name in _DEBIAN:
        return _from_debian(name, _DEBIAN[name])
    for spec, names in _CONDA.items():
        if name in names.split():
            return _from_conda(spec) / "bin" / name
    raise ValueError(f"no package is known to hold a program called {name!r}")


def prometheus_major() -> str:
    return "3" if _release_of("prometheus") else "2"


def _release_of(name: str) -> _Release | None:
    """None where a package holds the program."""
    here = machine.current()
    if name == "kubectl" and here in _KUBECTL.sha256:
        return _KUBECTL
    # The embedded cluster runs on linux-64, and its incidents are replayed by the Prometheus that it has.
    if (name == "prometheus" and here != "linux-64") or (name == "promtool" and not debian.is_at_hand()):
        return _PROMETHEUS
    return None


def _from_upstream(release: _Release) -> Path:
    system, processor = _GO_NAMES[machine.current()]
    url, sha256 = release.url.format(os=system, arch=processor), release.sha256[machine.current()]
    return cached(
        f"programs/{release.names[0]}", sha256, lambda to: downloads.install(url, sha256, release.names, to)
    )


def _from_conda(spec: str) -> Path:
    # Platforms share a cache in a build for several, and under Rosetta. Existing caches are of linux-64.
    key = spec if machine.current() == "linux-64" else (spec, machine.current())
    return cached(f"programs/{spec.partition('=')[0]}", key, lambda prefix: conda.install([spec], prefix))


def unpacked(name: str) -> tuple[Path, Path]:
    """For a program from Debian: the folder that its package was unpacked in, and its own file there."""
    deb = _DEBIAN[name]
    packages = [deb.package, *_SPLIT_OFF.get(deb.package, [])]
    root = cached(
        f"programs/{deb.package}",
        deb.libraries,
        lambda root: debian.unpack(packages, root, libraries=deb.libraries),
    )
    # Debian 13 moved everything under /usr.
    return root, next(path for path in (root / "usr" / deb.file, root / deb.file) if path.is_file())


def _from_debian(name: str, deb: _Deb) -> Path:
    root, file = unpacked(name)
    variables: dict[str, object] = {}
    launcher = []
    if deb.libraries:
        folders = [*root.glob("usr/lib/*-linux-gnu"), *root.glob("lib/*-linux-gnu")]
        variables["LD_LIBRARY_PATH"] = ":".join(map(str, folders or [root]))
        for folder in root.glob("usr/lib/*/xtables"):
            variables["XTABLES_LIBDIR"] = folder
    elif deb.reads_usr_share:  # the path is compiled in, so show it its own in a private mount namespace
        bind = 'mount --bind "$0" /usr/share && exec "$@"'
        launcher = ["unshare", "--map-root-user", "--mount", "sh", "-c", bind, str(root / "usr/share")]
    else:
        return file
    exports = "".join(f"export {each}={shlex.quote(str(value))}\n" for each, value in variables.items())
    script = f'#!/bin/sh\n{exports}exec {shlex.join([*launcher, str(file)])} "$@"\n'

    def write(folder: Path) -> None:
        (folder / name).write_text(script)
        (folder / name).chmod(0o755)

    return cached(f"programs/run-{name}", script, write) / name
