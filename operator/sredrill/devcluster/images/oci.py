"""An image, and its archive in the OCI image layout."""

import hashlib
import io
import json
import tarfile
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO

# Agents can read image names, so these say nothing of who built them.
REGISTRY = "registry.internal/platform"
_MEDIA = "application/vnd.oci.image"
_ENV = {"PATH": "/usr/local/bin:/usr/bin:/bin", "LANG": "C.UTF-8"}


@dataclass(frozen=True)
class Layer:
    tar: Path
    digest: str


@dataclass(frozen=True)
class Image:
    name: str
    layers: Sequence[Layer]
    user: int = 0
    env: Mapping[str, str] = field(default_factory=dict)
    command: Sequence[str] = ("sh",)

    @property
    def reference(self) -> str:
        """Tagged by content, so that pods restart exactly when their image changes."""
        return f"{REGISTRY}/{self.name}:{hashlib.sha256(self._config()).hexdigest()[:12]}"

    def write(self, stream: IO[bytes], present: Collection[str] = ()) -> None:
        """Streams the archive, leaving out the layers whose digests the receiver has already."""
        config = self._config()
        manifest = _json(
            schemaVersion=2,
            mediaType=f"{_MEDIA}.manifest.v1+json",
            config=_describe("config.v1+json", _digest(config), len(config)),
            layers=[_describe("layer.v1.tar", each.digest, each.tar.stat().st_size) for each in self.layers],
        )
        entry = _describe("manifest.v1+json", _digest(manifest), len(manifest))
        entry["annotations"] = {"io.containerd.image.name": self.reference}
        files = {
            "oci-layout": _json(imageLayoutVersion="1.0.0"),
            "index.json": _json(schemaVersion=2, manifests=[entry]),
            _blob(_digest(config)): config,
            _blob(_digest(manifest)): manifest,
        }
        with tarfile.open(fileobj=stream, mode="w|", bufsize=1 << 16) as archive:
            for name, content in files.items():
                member = tarfile.TarInfo(name)
                member.size = len(content)
                archive.addfile(member, io.BytesIO(content))
            for layer in self.layers:
                if layer.digest not in present:
                    archive.add(layer.tar, _blob(layer.digest))

    def _config(self) -> bytes:
        return _json(
            architecture="amd64",
            os="linux",
            config={
                "User": f"{self.user}:{self.user}",
                "Env": [f"{key}={value}" for key, value in {**_ENV, **self.env}.items()],
                "Cmd": list(self.command),
            },
            rootfs={"type": "layers", "diff_ids": [layer.digest for layer in self.layers]},
        )


def _json(**fields: object) -> bytes:
    return json.dumps(fields, sort_keys=True).encode()


def _digest(content: bytes) -> str:
    return f"sha256:{hashlib.sha256(content).hexdigest()}"


def _blob(digest: str) -> str:
    return f"blobs/{digest.replace(':', '/')}"


def _describe(kind: str, digest: str, size: int) -> dict[str, object]:
    return {"mediaType": f"{_MEDIA}.{kind}", "digest": digest, "size": size}
