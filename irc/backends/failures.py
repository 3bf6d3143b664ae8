"""What every back end says when a size or a subscript turns out wrong at run time."""

from __future__ import annotations

from xdsl.ir import SSAValue

from irc.analysis.sizes import describe, sizes_of
from irc.limits import MAX_BUFFER_BYTES


def outside(buffer: SSAValue) -> str:
    return f"this access is outside {buffer.type}"


def bad_size(buffer: SSAValue) -> str:
    return (
        f"cannot make {_described(buffer)}: "
        f"a size is negative, or it would take over {MAX_BUFFER_BYTES} bytes"
    )


def no_memory(buffer: SSAValue) -> str:
    return f"not enough memory for {_described(buffer)}"


def bad_view(source: SSAValue, view: SSAValue) -> str:
    return f"{_described(source)} and {_described(view)} do not hold the same elements"


def _described(buffer: SSAValue) -> str:
    return f"{buffer.type} of shape [{', '.join(map(describe, sizes_of(buffer)))}]"
