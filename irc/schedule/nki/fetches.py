"""Bringing an operand into SBUF with the right axis across the partitions."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from math import prod

import numpy as np
from xdsl.ir import SSAValue

from irc.analysis.buffers import root_of
from irc.dialects.affine import StageOp
from irc.dialects.elements import constant_of
from irc.schedule.lookup import buffers_of, stages_in
from irc.schedule.nests import Operand
from irc.schedule.recorder import StageRecorder
from irc.syntax.schedule import Option
from irc.targets.trainium import Trainium
from irc.targets.trainium_engines import SBUF


def cache(steps: StageRecorder, buffer: SSAValue, loop: str, **options: Option) -> StageRecorder:
    """Gives the stage that makes the copy."""
    function = steps.recorder.function
    earlier = dict(stages_in(function, StageOp))
    steps.do("cache_read", buffers_of(steps.stage, written=False).index(buffer), loop, **options)
    return steps.on(next(name for name, _ in stages_in(function, StageOp) if name not in earlier))


def cache_window(
    steps: StageRecorder, buffer: SSAValue, read: Operand, axis: str, loop: str, **options: Option
) -> None:
    """Copies the box under a tile's windows, each element once, with `axis` across partitions."""
    across = [index.variable for index in read.indices].index(axis)
    order = (across, *(dim for dim in range(len(read.indices)) if dim != across))
    cache(steps, buffer, loop, space=SBUF, order=order, **options)


def can_transpose(buffer: SSAValue, core: Trainium) -> bool:
    """On the tensor engine. Finite weights have no NaN for it to spread."""
    weights = constant_of(root_of(buffer))
    return core.transposes_exactly or (weights is not None and bool(np.isfinite(weights).all()))


def largest_fetch(core: Trainium) -> int:
    """In bytes of a partition. It leaves room for two operands, a transpose and the results."""
    return core.sbuf_bytes // 4


def box_bytes(read: Operand, extents: Mapping[str, int]) -> int:
    sides = (
        1 + sum(abs(index.stride(axis) or 0) * (n - 1) for axis, n in extents.items())
        for index in read.indices
    )
    return prod(sides) * read.item_bytes


def fitting_tile(
    tile_of: Callable[[int], dict[str, int]],
    most: int,
    read: Operand,
    window: Mapping[str, int],
    core: Trainium,
) -> dict[str, int]:
    """A tile of `most` elements, or of fewer if the box under its windows would be too large."""
    while has_window(read) and most > 1:
        if box_bytes(read, {**window, **tile_of(most)}) <= largest_fetch(core):
            break
        most //= 2
    return tile_of(most)


def has_window(read: Operand) -> bool:
    return any(len(index.terms) > 1 for index in read.indices)


def is_plain_in(axis: str, read: Operand) -> bool:
    uses = [index for index in read.indices if axis in index.variables]
    return [index.variable for index in uses] == [axis]
