"""What a profile says of lowered code: its arithmetic, its changes of layout and its shape."""

from __future__ import annotations

import re
from math import inf, prod

from xdsl.dialects.builtin import AnyFloat
from xdsl.ir import Operation

from irc.analysis.loops import loops_around, most_trips, stage_of
from irc.analysis.work import flops_of
from irc.dialects.affine import ForOp, LoadLike, LoopKind, StageOp, WriteLike
from irc.dialects.elements import dtype_of, element_of, shape_of
from irc.wording import counted

_LAYOUT_NAME = re.compile(r"(.*\.)?(un)?pack(_\d+)*")
_TILE_NAME = re.compile(r".*\.(init|finish|load|store|clear|total)(_\w+)?")


def float_operations(op: Operation) -> int:
    """Those of one run of `op` itself, without what is nested in it."""
    values = (*op.operands, *op.results)
    if op.regions or not any(isinstance(element_of(value.type), AnyFloat) for value in values):
        return 0
    return 0 if op.name == "func.call" else flops_of(op) or 0


def widest_float(scope: Operation) -> int:
    """The bytes of the widest float on which `scope` does arithmetic, or zero."""
    types = (element_of(v.type) for op in scope.walk() if float_operations(op) for v in op.operands)
    return max((dtype_of(type).itemsize for type in types if isinstance(type, AnyFloat)), default=0)


def changes_layout(stage: StageOp) -> bool:
    """Whether `stage` is a pack or an unpack, or copies without computing, as a pad does.

    One that fills or drains a tile of accumulators is part of its reduction.
    """
    ops, name = list(stage.body.walk()), stage.stage.data
    if any(isinstance(op, StageOp) for op in ops) or _TILE_NAME.fullmatch(name):
        return False
    moves = all(any(isinstance(op, kind) for op in ops) for kind in (LoadLike, WriteLike))
    computes = any(flops_of(op) for op in ops if not op.regions)
    return moves and (not computes or _LAYOUT_NAME.fullmatch(name) is not None)


def loop_summary(scope: Operation) -> list[str]:
    """The tasks, the unrolled loops and the vector of the statement that runs most often."""

    def weight(op: Operation) -> tuple[bool, float]:
        trips = prod(min(most_trips(loop), 2**10) for loop in loops_around(op))
        stage = stage_of(op)
        return not (stage and _TILE_NAME.fullmatch(stage.stage.data)), trips * _lanes(op)

    write = max((op for op in scope.walk() if isinstance(op, WriteLike)), key=weight, default=None)
    if write is None:
        return []
    loops = loops_around(write)
    tasks, unrolled = (
        [loop for loop in loops if loop.kind is kind]
        for kind in (LoopKind.PARALLEL, LoopKind.UNROLLED)
    )
    count = prod(map(most_trips, tasks))
    parts = [
        "serial" if not tasks else counted(round(count), "task") if count < inf else "parallel"
    ]
    if unrolled:
        parts.append(f"unroll {'x'.join(map(_length, unrolled))}")
    shape = shape_of(write.value.type)
    return [*parts, f"vector {'x'.join(map(str, shape))}" if shape else "scalar"]


def _lanes(write: Operation) -> int:
    return prod(shape_of(write.operands[0].type))


def _length(loop: ForOp) -> str:
    return f"{most_trips(loop):.0f}"
