"""The sizes of tensors and buffers, as index expressions."""

from __future__ import annotations

from xdsl.ir import SSAValue

from irc.dialects.elements import shape_of
from irc.index import Index


def sizes_of(value: SSAValue) -> tuple[Index, ...]:
    return tuple(map(Index.of, shape_of(value.type)))
