"""Copying a repository as an incident is frozen, with real git."""

from tests.replay.support import bundle

from sredrill.api.grant import Repository
from sredrill.gateway.channels.source import git
from sredrill.infra.programs import program


def test_a_copy_is_whole_and_starts_no_upkeep_that_would_outlive_it(tmp_path, monkeypatch):
    trace, traced = tmp_path / "trace", tmp_path / "git"
    traced.write_text(f"#!/bin/sh\nGIT_TRACE='{trace}' exec '{program('git')}' \"$@\"\n")
    traced.chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path), prepend=":")
    original = bundle(tmp_path / "till.git", ("100644", "till.py", b"x\n"))
    served = Repository(url=tmp_path.parent.as_uri(), owner=tmp_path.name, name="till", token="dummy")
    assert git.bundle(served) == original
    assert "git fetch" in trace.read_text()
    assert "git maintenance" not in trace.read_text()
