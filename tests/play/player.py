"""A player with only a shell, one command at a time."""

import time
from contextlib import contextmanager

from tests.replay.user import User


class Player(User):
    @contextmanager
    def playing(self, *arguments):
        with self.started("play", *arguments) as process:
            while not (self.folder / "on-call/oncall").exists():
                assert process.poll() is None, self.log
                time.sleep(0.05)
            yield process

    def oncall(self, *words, exit_code=0, given=""):
        done = self.run(self.folder / "on-call/oncall", *words, exit_code=exit_code, given=given)
        return done.stdout + done.stderr

    def in_sight(self):
        """All that was printed, and the name and content of each file that was written for the player."""
        paths = [each for part in ("on-call", "results") for each in (self.folder / part).rglob("*")]
        texts = (
            f"{each.relative_to(self.folder)}\n{each.read_text(errors='replace')}"
            for each in paths
            if each.is_file()
        )
        return "\n".join([self.log, *texts])
