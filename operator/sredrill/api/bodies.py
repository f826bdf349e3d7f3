"""What a trial was served, held compressed, since it waits in memory until the trial's record is written."""

import zlib
from collections.abc import Iterable, Iterator, Mapping
from typing import Any, Self

from pydantic_core import CoreSchema, core_schema

LEVEL = 1
"""Of compression: the fastest."""


def pack(text: str) -> bytes:
    return zlib.compress(text.encode(errors="replace"), LEVEL)


class Bodies(Mapping[str, str]):
    """By digest. Each look-up unpacks one."""

    def __init__(self, packed: Iterable[tuple[str, bytes]] = ()) -> None:
        self.packed = dict(packed)

    @classmethod
    def of(cls, texts: Mapping[str, str]) -> Self:
        return texts if isinstance(texts, cls) else cls((key, pack(text)) for key, text in texts.items())

    def __getitem__(self, digest: str) -> str:
        return zlib.decompress(self.packed[digest]).decode()

    def __iter__(self) -> Iterator[str]:
        return iter(self.packed)

    def __len__(self) -> int:
        return len(self.packed)

    @classmethod
    def __get_pydantic_core_schema__(cls, *_: Any) -> CoreSchema:
        as_dict = core_schema.plain_serializer_function_ser_schema(dict)
        return core_schema.no_info_plain_validator_function(cls.of, serialization=as_dict)
