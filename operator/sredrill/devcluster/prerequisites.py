"""What each provider needs of this machine, and how to get what is missing."""

import os
import platform
import shutil
import sys
from dataclasses import dataclass
from pathlib import Path

from sredrill.devcluster.embedded import cgroups
from sredrill.devcluster.embedded.isolation import REPLACED
from sredrill.errors import UserError
from sredrill.infra import assets
from sredrill.infra.cache import cache_dir, home_dir
from sredrill.infra.commands import CommandError, run

_TOOLS = {
    "apt-get": "apt",
    "dpkg-deb": "dpkg",
    "unshare": "util-linux",
    "nsenter": "util-linux",
    "mount": "mount",
    "tar": "tar",
}
_DISK_GIB = 8


@dataclass(frozen=True)
class Check:
    need: str
    met: bool
    fix: str


def checks(provider: str) -> list[Check]:
    return _embedded() if provider == "embedded" else _kind()


def default_provider() -> str:
    problems = []
    for provider in ("embedded", "kind"):
        if not (unmet := _unmet(checks(provider))):
            return provider
        problems.append(f"The {provider} provider needs:\n{unmet}")
    raise UserError("No cluster can run here.\n" + "\n".join(problems))


def require(provider: str, internet: bool = False) -> None:
    wanted = checks(provider)
    if internet and provider == "embedded":
        wanted.append(
            Check("/dev/net/tun, for --internet", Path("/dev/net/tun").exists(), "Run: modprobe tun")
        )
    if unmet := _unmet(wanted):
        raise UserError(f"The {provider} provider needs:\n{unmet}")


def disk() -> Check:
    """Advice only: a cluster whose programs are cached needs less."""
    folders = [
        next(each for each in (path, *path.parents) if each.exists()) for path in (cache_dir(), home_dir())
    ]
    free = min(shutil.disk_usage(folder).free for folder in folders)
    fix = "Free some, or point SREDRILL_CACHE and SREDRILL_HOME at a larger disk."
    return Check(f"{_DISK_GIB} GiB of free disk", free >= _DISK_GIB << 30, fix)


def _unmet(found: list[Check]) -> str:
    return "\n".join(f"  {check.need}. {check.fix}" for check in found if not check.met)


def _embedded() -> list[Check]:
    linux = sys.platform == "linux" and platform.machine() == "x86_64"
    found = [Check("Linux on x86-64", linux, "Use --provider kind.")]
    if not linux:
        return found
    missing = sorted({package for tool, package in _TOOLS.items() if not shutil.which(tool)})
    root = os.geteuid() == 0
    found += [
        Check("Root", root, "Run with sudo, or use --provider kind."),
        Check("Debian's tools", not missing, f"Use Debian or Ubuntu, with {', '.join(missing)} installed."),
    ]
    if missing or not root:
        return found
    own = (cache_dir(), home_dir(), assets.ROOT, Path(sys.prefix), Path(sys.executable).resolve())
    hidden = [str(path) for path in own if any(path.is_relative_to(folder) for folder in REPLACED)]
    return [
        *found,
        Check(
            "Leave to make namespaces",
            _works("unshare", "--net", "--mount", "--pid", "--cgroup", "--fork", "--mount-proc", "true"),
            "In a container, start it with --privileged.",
        ),
        _cgroups(),
        Check("Bridge filtering", Path("/proc/sys/net/bridge").is_dir(), "Run: modprobe br_netfilter"),
        Check("overlayfs", "overlay" in Path("/proc/filesystems").read_text(), "Run: modprobe overlay"),
        Check(
            f"Its own files outside {', '.join(map(str, REPLACED))}",
            not hidden,
            f"Move {', '.join(hidden)}; SREDRILL_HOME and SREDRILL_CACHE choose two of these folders.",
        ),
    ]


def _cgroups() -> Check:
    try:
        groups = cgroups.plan("sredrill", Path("/proc/self/cgroup").read_text())
    except UserError as error:
        return Check("Control groups", False, str(error))
    writable = all(os.access(group.parent, os.W_OK) for group in groups)
    return Check("Control groups", writable, f"Mount {cgroups.ROOT} writable.")


def _kind() -> list[Check]:
    if not shutil.which("docker"):
        return [Check("Docker", False, "Install Docker Engine or Docker Desktop.")]
    fix = "Start Docker, and see that `docker info` works for this user."
    return [Check("A running Docker engine", _works("docker", "info"), fix)]


def _works(*command: str) -> bool:
    try:
        run(*command, timeout=20)
    except CommandError:
        return False
    return True
