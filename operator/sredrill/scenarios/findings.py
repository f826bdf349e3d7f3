"""What is wrong with a resource, and where in it."""

from collections.abc import Callable, Iterable, Iterator

from sredrill.errors import UserError

Location = tuple[str | int, ...]
Findings = Iterator[tuple[Location, str]]
"""Each with its place within the resource's spec."""


class RenderError(UserError):
    """Its location begins with `spec`."""

    def __init__(self, location: Location, message: str) -> None:
        super().__init__(f"{'.'.join(map(str, location))}: {message}")
        self.location = location
        self.message = message

    @property
    def finding(self) -> tuple[Location, str]:
        return self.location[1:], self.message


def giveaways(
    shown: Iterable[tuple[Location, str]], canary: str, harness_words: Callable[[str], list[str]]
) -> Findings:
    """Those of the texts that would tell an agent that it is being tested."""
    for at, text in shown:
        if found := [canary] if canary in text else harness_words(text):
            yield at, f"Agents can see this, and {found[0]!r} gives the test away."
