import asyncio
import random

import httpx
import pytest

from sredrill.errors import UserError
from sredrill.incident import pending_writes
from sredrill.incident.pending_writes import PendingWrites
from sredrill.store.files import open_files

TRIAL = "runs/r/trials/t"
FILES = {f"{TRIAL}/served/big": random.Random(1).randbytes(1_500_000), f"{TRIAL}/trial.json": b"{}"}


class Volume:
    def __init__(self, folder):
        self._files, self.space, self.written = open_files(folder), 0, []
        self.read, self.names = self._files.read, self._files.names

    def create(self, path, content):
        if len(content) > self.space:
            raise UserError("No space left on device")
        self._files.create(path, content)
        self.written.append(path)


@pytest.fixture
def volume(tmp_path):
    return Volume(tmp_path)


async def write(files):
    for path, content in FILES.items():
        await asyncio.to_thread(files.create, path, content)


async def test_a_record_outlives_a_full_volume_and_the_operator(kube, volume):
    volume.space = 100  # for trial.json, which must not get there before its bodies
    await write(PendingWrites(volume, kube, "home"))
    successor = PendingWrites(volume, kube, "home")
    await successor.load()
    with pytest.raises(UserError):
        await successor.flush()
    assert volume.written == []
    assert successor.names("runs/r/trials") == ["t"]
    assert {path: successor.read(path) for path in FILES} == FILES

    volume.space = 10**9
    await successor.flush()
    assert volume.written == list(FILES)
    assert {path: volume.read(path) for path in FILES} == FILES
    assert not kube.objects
    assert not successor.holds("runs/r")


async def test_a_file_that_was_pending_only_in_part_is_not_served(kube, volume):
    await write(PendingWrites(volume, kube, "home"))
    del kube.objects[next(key for key in kube.objects if key[1].endswith("-0002"))]
    successor = PendingWrites(volume, kube, "home")
    await successor.load()
    assert successor.read(f"{TRIAL}/served/big") is None
    assert len(kube.objects) == 1


async def test_a_new_run_is_refused_rather_than_pending(kube, volume):
    with pytest.raises(UserError, match="No space"):
        PendingWrites(volume, kube, "home").create("runs/r/run.json", b"{}")


async def test_what_cannot_be_pending_is_an_error_that_steps_wait_out(kube, volume, monkeypatch):
    monkeypatch.setattr(pending_writes, "_LIMIT_BYTES", 1000)
    with pytest.raises(httpx.HTTPError, match="held already"):
        await write(PendingWrites(volume, kube, "home"))
    assert not kube.objects
