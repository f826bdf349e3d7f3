"""The file: a zip archive with fixed names. It is read into memory, and never unpacked."""

import io
import json
import re
import stat
import zipfile
import zlib
from importlib.metadata import version
from pathlib import Path, PureWindowsPath
from typing import TypeVar

from pydantic import ValidationError

from sredrill.api.base import Data
from sredrill.api.snapshot import ClusterSnapshot
from sredrill.environments.frozen.model import Frozen, Key, Scene, Served
from sredrill.errors import UserError
from sredrill.gateway import registry
from sredrill.gateway.recording import MAX_BYTES, Recording, Unusable, damaged, tampered, too_large

FORMAT = "sredrill frozen incident"
VERSION = max(kind.format_version for kind in registry.recordings())
"""The newest that is read. A file has the oldest version that can hold it, so that older programs open it."""
MAX_MEMBERS = 2000

_Model = TypeVar("_Model", bound=Data)
_MANIFEST = "manifest.json"
_MANIFEST_BYTES = 2**20
_KEY = "key/incident.json"
_PAGE = "served/page.json"
_CLUSTER = "served/kubernetes.json"
_GIT_SETTINGS = re.compile(r"(^|/)(hooks/|\.?(git)?config$|\.git/)")


def stored_at(run_id: str, scenario: str, repeat: int) -> str:
    """Its path in a results store."""
    return f"runs/{run_id}/frozen/{scenario}-{repeat}.zip"


def pack(frozen: Frozen) -> bytes:
    served, recordings = frozen.served, frozen.served.recordings.values()
    documents: dict[str, Data] = {_KEY: frozen.key, _PAGE: served.scene, _CLUSTER: served.cluster}
    documents |= {f"served/{each.name}.json": each for each in recordings}
    # Without defaults, so that a field added later does not shut out a reader that has no use for it.
    members = {
        name: model.model_dump_json(exclude_defaults=True).encode() for name, model in documents.items()
    }
    members |= {
        f"served/{name}": content for each in recordings for name, content in each.attachments.items()
    }
    if sum(map(len, members.values())) > MAX_BYTES - _MANIFEST_BYTES or len(members) >= MAX_MEMBERS:
        raise too_large("what it holds")
    manifest = {
        "format": FORMAT,
        "version": max(each.format_version for each in recordings),
        "sredrillVersion": version("sredrill"),
        "frozenAt": served.cluster.at.isoformat(),
        "members": sorted(members),
    }
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in {_MANIFEST: json.dumps(manifest, indent=2).encode(), **members}.items():
            archive.writestr(name, content)
    return packed.getvalue()


def read(path: Path) -> bytes:
    try:
        if path.stat().st_size > MAX_BYTES:
            raise too_large("the file")
        with path.open("rb") as file:
            return file.read(MAX_BYTES)
    except OSError as error:
        raise UserError(f"Cannot read {path}: {error.strerror}.") from None


def unpack(content: bytes) -> Frozen:
    members = _members(content)

    def document(name: str, model: type[_Model]) -> _Model:
        if name not in members:
            raise damaged(f"it lacks {name}")
        try:
            return model.model_validate_json(members[name])
        except ValidationError as error:
            first = error.errors()[0]  # Its value is not quoted: it may be of the answer key.
            where = ".".join([name, *map(str, first["loc"])])
            if first["type"] == "extra_forbidden":
                raise Unusable(f"has {where}, which this sredrill does not know. Upgrade sredrill.") from None
            raise damaged(f"{where}: {first['msg']}") from None

    served = Served(document(_PAGE, Scene), document(_CLUSTER, ClusterSnapshot), {})
    for kind in registry.recordings():
        if (name := f"served/{kind.name}.json") in members or kind.required:
            attached = {
                each.removeprefix("served/"): members[each] for each in members if _is_attached(each, kind)
            }
            served.recordings[kind.name] = document(name, kind).model_copy(update={"attachments": attached})
    key = document(_KEY, Key)
    if key.facts.namespace != served.cluster.namespace or key.facts.scenario.name != key.scenario.name:
        raise damaged("its answer key is that of another incident")
    return Frozen(served, key)


def _is_attached(name: str, kind: type[Recording]) -> bool:
    return bool(re.fullmatch(f"served/({kind.attachment_names})", name))


def _is_known(name: str) -> bool:
    return name in (_MANIFEST, _KEY, _PAGE, _CLUSTER) or any(
        name == f"served/{kind.name}.json" or _is_attached(name, kind) for kind in registry.recordings()
    )


def _members(content: bytes) -> dict[str, bytes]:
    if not content.startswith(b"PK\3\4"):
        raise Unusable("is not a frozen incident: it is no zip archive. Make one with `sredrill freeze`.")
    # Before the directory is parsed, which takes far more memory than it has bytes.
    if content.count(b"PK\1\2") > MAX_MEMBERS:
        raise Unusable(f"is too large: it has over {MAX_MEMBERS} members.")
    try:
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            entries = archive.infolist()
            for entry in entries:
                _check_place(entry)
            listed = _listed(archive)
            entries = [entry for entry in entries if not entry.is_dir()]
            _check_members(entries, listed)
            return {entry.filename: _content(archive, entry) for entry in entries}
    except (zipfile.BadZipFile, zlib.error, EOFError, ValueError, NotImplementedError) as error:
        cut = "not a zip file" in str(error)
        raise damaged("its end is missing" if cut else str(error) or "a member is cut short") from None


def _content(archive: zipfile.ZipFile, entry: zipfile.ZipInfo) -> bytes:
    if entry.flag_bits & 1 or entry.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        raise damaged(f"{entry.filename} is encrypted, or compressed otherwise than by deflate")
    with archive.open(entry) as member:
        # With a size, since a member may inflate to more than it declares. One more byte checks the sum.
        return member.read(entry.file_size + 1)


def _check_place(entry: zipfile.ZipInfo) -> None:
    name = entry.filename
    path = PureWindowsPath(name)  # It knows both separators, and drives.
    if path.anchor or ".." in path.parts:
        raise tampered(f"the path {name[:200]!r} leads outside its folder")
    if stat.S_IFMT(entry.external_attr >> 16) not in (0, stat.S_IFREG, stat.S_IFDIR):
        raise tampered(f"{name[:200]!r} is a link or a device, which could lead outside its folder")
    if _GIT_SETTINGS.search(name):
        raise tampered(f"{name[:200]!r} is a git repository's hook or config, which could run programs")


def _listed(archive: zipfile.ZipFile) -> list[str]:
    """The members that the manifest promises, if the format is one that we can read."""
    if _MANIFEST not in archive.namelist():
        raise Unusable(f"is not a frozen incident: it has no {_MANIFEST}. Make one with `sredrill freeze`.")
    entry = archive.getinfo(_MANIFEST)
    if entry.file_size > _MANIFEST_BYTES:
        raise Unusable(f"is too large: its {_MANIFEST} is over the limit of 1 MiB.")
    try:
        manifest = dict(json.loads(_content(archive, entry)))
    except (ValueError, TypeError, RecursionError):
        raise damaged(f"{_MANIFEST} is not a JSON object") from None
    if manifest.get("format") != FORMAT:
        raise Unusable(f"is not a frozen incident: its {_MANIFEST} is of something else.")
    found, members = manifest.get("version"), manifest.get("members")
    if isinstance(found, int) and found > VERSION:
        raise Unusable(f"has format version {found}, and this sredrill reads {VERSION}. Upgrade sredrill.")
    if found not in range(1, VERSION + 1) or not isinstance(members, list):
        raise damaged(f"{_MANIFEST} has no valid version or members")
    return [_MANIFEST, *map(str, members)]


def _check_members(entries: list[zipfile.ZipInfo], listed: list[str]) -> None:
    names = [entry.filename for entry in entries]
    if sum(entry.file_size for entry in entries) > MAX_BYTES:
        raise too_large("what it unpacks to")
    if strays := [name for name in names if not _is_known(name) or name not in listed]:
        raise damaged(f"{strays[0][:200]!r} does not belong in it")
    if missing := sorted(set(listed) - set(names)):
        raise damaged(f"it lacks {missing[0][:200]}")
    if len(set(names)) < len(names):
        raise damaged("two members have the same name")
