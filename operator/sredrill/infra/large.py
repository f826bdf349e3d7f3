"""Work on a record takes a few times the record's size in memory, so large records take turns."""

import asyncio
from collections.abc import Iterable
from contextlib import AbstractAsyncContextManager, nullcontext
from typing import Literal
from weakref import WeakValueDictionary

from sredrill.api.grant import Read

LARGE_BYTES = 16 * 2**20

_turns: WeakValueDictionary[str, asyncio.Lock] = WeakValueDictionary()


def turn(work: Literal["scanning", "judging"], reads: Iterable[Read]) -> AbstractAsyncContextManager[None]:
    """Each kind of work has its own queue, so that a slow judge keeps no answer from being stored."""
    size = sum({read.digest: read.size for read in reads}.values())
    return _turns.setdefault(work, asyncio.Lock()) if size > LARGE_BYTES else nullcontext()
