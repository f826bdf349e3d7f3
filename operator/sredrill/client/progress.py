"""Progress and warnings go to standard error, so that `-o json` stays parseable."""

import sys

from sredrill.printable import printable


def note(text: str) -> None:
    print(printable(text), file=sys.stderr, flush=True)
