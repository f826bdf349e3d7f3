"""One trial's reads, appended to a file before each reply leaves."""

import hashlib
import json
from collections import defaultdict
from pathlib import Path
from typing import Any

from sredrill.api.grant import Read
from sredrill.gateway.exchange import encode_quickly


def _digest(body: bytes) -> str:
    return hashlib.sha256(body).hexdigest()


class LogFile:
    """JSON lines: a version, then reads, each distinct body once, and the pieces of streams."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._digests: set[str] = set()
        self._count = 0
        self.size = 0
        self.broken = False
        """A write failed, so the file no longer says what was served."""
        self._write({"version": 1})

    def append(self, text: str, **read: Any) -> int:
        """Takes the fields of a `Read` apart from digest and size. Returns the number to `extend` it by."""
        body = text.encode(errors="replace")
        digest = _digest(body)
        entry: dict[str, Any] = {"read": Read(**read, digest=digest, size=len(body)).plain()}
        if digest not in self._digests:
            self._digests.add(digest)
            entry["body"] = text
        self._write(entry)
        self._count += 1
        return self._count - 1

    def extend(self, number: int, text: str) -> None:
        self._write({"stream": number, "body": text})

    def collect(self) -> tuple[list[Read], dict[str, str]]:
        reads: list[Read] = []
        bodies: dict[str, str] = {}
        streams: dict[int, list[str]] = defaultdict(list)
        with self._path.open("rb") as file:
            for entry in map(json.loads, file):
                if "read" in entry:
                    reads.append(Read.model_validate(entry["read"]))
                    if "body" in entry:
                        bodies[reads[-1].digest] = entry["body"]
                elif "stream" in entry:
                    streams[entry["stream"]].append(entry["body"])
        for number, pieces in streams.items():
            text = "".join(pieces)
            body = text.encode()
            reads[number] = reads[number].model_copy(update={"digest": _digest(body), "size": len(body)})
            bodies[reads[number].digest] = text
        return reads, {read.digest: bodies[read.digest] for read in reads}

    def remove(self) -> None:
        self._path.unlink(missing_ok=True)

    def _write(self, entry: dict[str, Any]) -> None:
        line = encode_quickly(entry) + b"\n"
        try:
            with self._path.open("ab") as file:
                file.write(line)
        except OSError:
            self.broken = True
            raise
        self.size += len(line)
