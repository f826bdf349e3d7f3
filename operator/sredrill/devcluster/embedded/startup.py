"""Tells a node that is slow from one that is stuck or broken, by what its programs log."""

import re
from collections import Counter
from pathlib import Path

from sredrill.errors import UserError
from sredrill.infra.durations import spoken

EXITED = " exited"
"""What the supervisor logs after a program's name."""
_MOST_SECONDS = 1800
# A program may lose a race with another once or twice. The supervisor starts it again within seconds.
_MOST_EXITS = 5
_TIMES_AND_IDS = re.compile(r"\w*\d\w*|\s")


class Watch:
    """A program that gets somewhere says new things. One that is stuck is silent, or repeats itself."""

    def __init__(self, logs: Path, what: str, patience: float, now: float) -> None:
        self._logs, self._what, self._patience = logs, what, patience
        self._began = self._progressed = now
        self._read = {log: log.stat().st_size for log in logs.glob("*.log")}
        self._said: set[str] = set()
        self._exits: Counter[str] = Counter()

    def look(self, now: float) -> None:
        """Raises an error once there is no point in waiting."""
        for log in self._logs.glob("*.log"):
            for line in self._new_lines(log):
                if log.stem == "supervisor" and line.endswith(EXITED):
                    self._exits[line.removesuffix(EXITED)] += 1
                if (message := log.stem + _TIMES_AND_IDS.sub("", line)) not in self._said:
                    self._said.add(message)
                    self._progressed = now
        for name, count in self._exits.most_common(1):
            if count >= _MOST_EXITS:
                raise UserError(f"The node's {name} keeps exiting. {ending(self._logs / f'{name}.log')}")
        quiet = now - self._progressed
        if quiet > self._patience or now - self._began > _MOST_SECONDS:
            stuck = f", the last {spoken(quiet)} with no progress" if quiet > self._patience else ""
            raise UserError(
                f"Waited {spoken(now - self._began)} for {self._what}{stuck}. The logs are in {self._logs}."
            )

    def _new_lines(self, log: Path) -> list[str]:
        with log.open("rb") as file:
            start = file.seek(self._read.get(log, 0))
            whole, newline, _ = file.read().rpartition(b"\n")
        self._read[log] = start + len(whole + newline)
        return whole.decode(errors="replace").splitlines()


def ending(log: Path) -> str:
    last = "\n".join(log.read_text(errors="replace").splitlines()[-5:])
    return f"{log} ends:\n{last}"
