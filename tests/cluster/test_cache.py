import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from sredrill.infra.cache import cached
from sredrill.infra.commands import CommandError, run

pytestmark = pytest.mark.usefixtures("empty_cache")


def test_concurrent_callers_fill_a_folder_once_and_all_see_it_whole():
    fills, together = [], threading.Barrier(8)

    def fill(folder):
        fills.append(folder)
        run("sh", "-c", "echo whole > file", cwd=folder)

    def ask(_):
        together.wait()
        return (cached("tool", "1.0", fill) / "file").read_text()

    with ThreadPoolExecutor(8) as pool:
        assert set(pool.map(ask, range(8))) == {"whole\n"}
    assert len(fills) == 1


def test_an_interrupted_fill_starts_again_from_nothing():
    def interrupted(folder):
        (folder / "half").touch()
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        cached("tool", "1.0", interrupted)
    folder = cached("tool", "1.0", lambda folder: (folder / "whole").touch())
    assert (folder / "whole").exists() and not (folder / "half").exists()


def test_other_inputs_get_another_folder():
    assert cached("tool", "1.0", lambda _: None) != cached("tool", "1.1", lambda _: None)


def test_a_failed_command_shows_its_cause_and_not_helms_link_warnings():
    with pytest.raises(CommandError) as failure:
        run("sh", stdin="echo found symbolic link in path >&2; echo no such chart >&2; exit 1")
    assert str(failure.value) == "`sh` failed:\nno such chart"


def test_a_missing_command_is_the_users_error(tmp_path):
    with pytest.raises(CommandError, match="sredrill doctor"):
        run(tmp_path / "absent")
