"""The player's folder: the page, the ways in, and the `oncall` command. It holds nothing of the scenario."""

import fcntl
import json
import os
import shlex
import sys
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from tempfile import NamedTemporaryFile

from sredrill.client.play import oncall
from sredrill.errors import UserError

_SCRIPT = ".oncall.py"
_WAYS_IN = ("kubeconfig", "mcp.json", "env")
_OURS = (*_WAYS_IN, "page.md", "README.md", "oncall", _SCRIPT, oncall.STATE)
_GUIDE = """\
You are on call. Everything that you need is reached through this folder.

{commands}
`oncall` is {command}, and works from any directory.

While the page is open, page.md has its text, kubeconfig is for your own kubectl, mcp.json has the address
of the same tools for an MCP client, and `. {env}` sets KUBECONFIG, GATEWAY_URL and GATEWAY_TOKEN.
Look at the incident only in these ways.
"""
# For the tools that only some applications have, and that a player would not think to look for.
_EXAMPLES = {
    "query_sql": (
        "The database, by read-only SQL, as CSV",
        "query='SELECT state, count(*) FROM pg_stat_activity GROUP BY 1'\n"
        "  oncall call --whole query_sql query@report.sql > rows.csv",
    ),
    "query_cache": ("The cache", """'command=["INFO","memory"]'"""),
    "get_records": ("An outside party's records, as CSV", "since=15m limit=20"),
    "find_traces": ("Traces. With no arguments, it lists the services", "service=NAME errors=true"),
    "list_changes": ("Who changed what. show_change has the earlier version", "since=30m"),
}


@dataclass(frozen=True)
class Access:
    """How the player reaches the gateway."""

    url: str
    token: str
    kubernetes_url: str
    certificate: str
    namespace: str
    kubectl: str | None
    """None for a question with no cluster."""


class Folder:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.has_ended = False
        self._tools: Collection[str] = ()

    @property
    def guide(self) -> str:
        commands = str(oncall.__doc__).partition("\n\n")[2]
        command, env = (shlex.quote(str(self.path / name)) for name in ("oncall", "env"))
        examples = "".join(
            f"\n{what}:\n  oncall call {tool} {arguments}\n"
            for tool, (what, arguments) in _EXAMPLES.items()
            if tool in self._tools
        )
        guide = _GUIDE.format(commands=commands, command=command, env=env)
        return f"{guide}\nAmong your tools are these.\n{examples}" if examples else guide

    def prepare(self) -> None:
        self._write(oncall.STATE, "{}")
        self._remove("page.md", *_WAYS_IN)
        self._write(_SCRIPT, Path(oncall.__file__).read_text(encoding="utf-8"))
        self._write("README.md", self.guide)
        # Resolved, because a virtual environment's path leads to the built-in answer keys.
        start = shlex.join([os.path.realpath(sys.executable), "-ISXutf8", str(self.path / _SCRIPT)])
        self._write("oncall", f'#!/bin/sh\nexec {start} "$@"\n', 0o700)

    def open_page(self, id: str, prompt: str, access: Access, tools: Collection[str] = ()) -> None:
        from sredrill.agents import manifests  # Here, because the folder is prepared before the slow imports.
        from sredrill.agents.assignment import MAX_ANSWER_CHARACTERS

        config = manifests.kubeconfig(
            access.kubernetes_url, access.certificate, access.token, access.namespace
        )
        self._tools = tools
        self._write("README.md", self.guide)
        self._write("page.md", prompt)
        self._write("kubeconfig", json.dumps(config, indent=2))
        self._write("mcp.json", json.dumps(manifests.mcp_config(access.url, access.token), indent=2))
        self._write("env", self._environment(access))
        state = {"id": id, "prompt": prompt, "url": access.url, "token": access.token}
        state["kubectl"] = access.kubectl or ""
        self._write(oncall.STATE, json.dumps(state | {"mostCharacters": MAX_ANSWER_CHARACTERS}))

    def end(self, message: str) -> None:
        """`oncall` says the first such message from here on."""
        if not self.has_ended:
            self.has_ended = True
            self._remove(*_WAYS_IN)
            self._write(oncall.STATE, json.dumps({"ended": message}))

    def _environment(self, access: Access) -> str:
        variables = {
            "KUBECONFIG": str(self.path / "kubeconfig"),
            "PROMPT_FILE": str(self.path / "page.md"),
            "NAMESPACE": access.namespace,
            "GATEWAY_URL": access.url,
            "GATEWAY_TOKEN": access.token,
        }
        lines = [f"export {name}={shlex.quote(value)}\n" for name, value in variables.items()]
        return "".join(lines) + f'export PATH="$PATH":{shlex.quote(str(self.path))}\n'

    def _remove(self, *names: str) -> None:
        for name in names:
            (self.path / name).unlink(missing_ok=True)

    def _write(self, name: str, text: str, mode: int = 0o600) -> None:
        """Whole or not at all, since `oncall` may be reading."""
        with NamedTemporaryFile(dir=self.path, prefix=".new-", delete=False) as file:
            file.write(text.encode(errors="surrogateescape"))
        Path(file.name).chmod(mode)
        Path(file.name).replace(self.path / name)


@contextmanager
def claimed(path: Path) -> Iterator[Folder]:
    """Holds a lock, by which `oncall` knows that the incident is being served even after a kill."""
    path = path.absolute()
    taken = [name for name in _OURS if os.path.lexists(path / name)]
    if taken and not (path / oncall.LOCK).exists():
        raise UserError(
            f"{path} has a {taken[0]} of its own, which would be replaced. Name another --folder."
        )
    try:
        path.mkdir(mode=0o700, parents=True, exist_ok=True)
        lock = (path / oncall.LOCK).open("a")
    except OSError as error:
        raise UserError(f"Cannot write in {path}: {error.strerror}. Name another --folder.") from None
    with lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise UserError(f"Another incident is being played in {path}. Name another --folder.") from None
        folder = Folder(path)
        folder.prepare()
        try:
            yield folder
        finally:
            folder.end("The incident was stopped before an answer was recorded.")
