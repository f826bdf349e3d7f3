"""The record of the one cluster that sredrill has started, and the way to talk to it."""

import json
import os
import shlex
from collections.abc import Callable
from dataclasses import asdict, dataclass, field
from pathlib import Path

from sredrill.errors import UserError
from sredrill.infra.cache import fingerprint, home_dir
from sredrill.infra.commands import run
from sredrill.infra.programs import program

Progress = Callable[[str], None]
_VERSION = 1


@dataclass(frozen=True)
class Cluster:
    provider: str
    home: Path
    ports: dict[str, int] = field(default_factory=dict)
    """Loopback ports of this machine that lead to `api`, `gateway` and `gateway-tls`."""
    cgroups: list[str] = field(default_factory=list)
    internet: bool = False

    @property
    def folder(self) -> Path:
        """Everything that goes when the cluster does."""
        return self.home / "cluster"

    @property
    def kubeconfig(self) -> Path:
        return self.folder / "kubeconfig"

    @property
    def disk(self) -> Path:
        """The embedded node's /var. Pods can read this path in their mount table, so it is neutral."""
        return Path("/var/cache", f"node-{fingerprint(self.home)}")

    @property
    def volumes(self) -> Path:
        """Outlives the cluster."""
        return self.home / "volumes"

    def env(self) -> dict[str, str]:
        """The variables that point plain `kubectl` and `helm` at this cluster."""
        path = os.environ.get("PATH", os.defpath)
        return {"KUBECONFIG": str(self.kubeconfig), "PATH": f"{self.folder / 'bin'}{os.pathsep}{path}"}

    def url(self, name: str) -> str:
        return f"{'http' if name == 'gateway' else 'https'}://127.0.0.1:{self.ports[name]}"

    def export_line(self) -> str:
        kubeconfig, programs = shlex.quote(str(self.kubeconfig)), shlex.quote(str(self.folder / "bin"))
        return f'export KUBECONFIG={kubeconfig} PATH={programs}:"$PATH"'

    def kubectl(self, *arguments: str | Path, stdin: str = "") -> str:
        return run(program("kubectl"), *arguments, env=self._own_env(), stdin=stdin)

    def helm(self, *arguments: str | Path) -> str:
        return run(program("helm"), *arguments, env=self._own_env())

    def _own_env(self) -> dict[str, str]:
        """None of the user's settings, any of which could aim a client at another cluster."""
        network = ("http_proxy", "https_proxy", "no_proxy", "ssl_cert_file", "ssl_cert_dir")
        kept = {key: value for key, value in os.environ.items() if key.lower() in network}
        return {**kept, **self.env(), "HOME": str(self.folder)}

    def save(self) -> None:
        self.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        fields = {key: value for key, value in asdict(self).items() if key != "home"}
        draft = self.folder / "state.json.new"
        draft.write_text(json.dumps({"version": _VERSION, **fields}))
        draft.replace(self.folder / "state.json")


def recorded() -> Cluster | None:
    """The cluster that was last started and not yet taken down, whether or not it still runs."""
    file = home_dir() / "cluster/state.json"
    try:
        fields = json.loads(file.read_text())
        if fields.pop("version") != _VERSION:
            raise UserError(
                f"{file} is from another version of sredrill. Take the cluster down with that one."
            )
        if fields["provider"] not in ("embedded", "kind"):
            raise ValueError("unknown provider")
        return Cluster(home=home_dir(), **fields)
    except FileNotFoundError:
        return None
    except PermissionError:
        raise UserError(f"{file} belongs to another user. Run as that user, or set SREDRILL_HOME.") from None
    except (ValueError, KeyError, TypeError, AttributeError) as error:
        raise UserError(
            f"{file} is damaged ({error}). Restart the machine, then delete its folder."
        ) from None
