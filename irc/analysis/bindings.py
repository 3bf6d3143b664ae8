"""The grid that bound loops ask for, and the sums that their threads share.

Loops that are nested and bound to one axis share it, as the digits of one number do.
"""

from __future__ import annotations

from collections.abc import Sequence

from xdsl.ir import Operation

from irc.analysis.bounds import is_affine
from irc.analysis.buffers import accesses_in, root_of
from irc.analysis.dependences import commute
from irc.analysis.loops import ancestors, is_defined_in, loops_around, most_trips
from irc.analysis.polyhedra import Instance, any_of, covers
from irc.analysis.sizes import symbols_around
from irc.dialects.affine import AccumulateOp, ForOp, LoopKind, StageOp
from irc.dialects.building import ops_of
from irc.dialects.indexed import AccessOp
from irc.index import Index

BLOCK_KINDS = (LoopKind.BLOCK_X, LoopKind.BLOCK_Y, LoopKind.BLOCK_Z)
THREAD_KINDS = (LoopKind.THREAD_X, LoopKind.THREAD_Y, LoopKind.THREAD_Z)


def holds_blocks(op: Operation) -> bool:
    return any(loop.kind.is_block for loop in ops_of(op, ForOp))


def holds_threads(op: Operation) -> bool:
    return bool(op.regions) and any(loop.kind.is_thread for loop in ops_of(op, ForOp))


def kernel_around(op: Operation) -> Operation:
    """What becomes the launch that runs `op`: a block loop, or else a statement of the host."""
    chain = [op, *(outer for outer in ancestors(op) if isinstance(outer, ForOp | StageOp))]
    blocks = [outer for outer in chain if isinstance(outer, ForOp) and outer.kind.is_block]
    return blocks[-1] if blocks else [op, *(o for o in chain if not holds_blocks(o))][-1]


def span_of(op: Operation, kind: LoopKind) -> int:
    """How many blocks or threads along one axis `op` takes."""
    own = int(most_trips(op)) if isinstance(op, ForOp) and op.kind is kind else 1
    return max(own, 1) * span_inside(op, kind)


def span_inside(op: Operation, kind: LoopKind) -> int:
    children = (child for region in op.regions for child in region.block.ops if child.regions)
    return max((span_of(child, kind) for child in children), default=1)


def geometry_of(kernel: Operation) -> tuple[list[int], list[int]]:
    """The numbers of blocks and of threads, along x and as many more axes as it uses."""

    def counts(kinds: tuple[LoopKind, ...]) -> list[int]:
        found = [span_of(kernel, kind) for kind in kinds]
        while len(found) > 1 and found[-1] == 1:
            found.pop()
        return found

    return counts(BLOCK_KINDS), counts(THREAD_KINDS)


def spare_threads(op: Operation) -> dict[LoopKind, int]:
    """Along each axis, the threads of the block that the loops around `op` leave to it."""
    kernel, spare = kernel_around(op), {}
    for kind in THREAD_KINDS:
        around = [loop for loop in loops_around(op) if loop.kind is kind]
        spare[kind] = span_inside(around[-1], kind) if around else span_of(kernel, kind)
    return spare


def reductions_across(loop: ForOp) -> list[AccumulateOp]:
    """The accumulations into one element that the iterations of `loop` can make apart, and merge.

    Each element is updated at least once, so merging touches nothing that the loop leaves alone.
    """
    found = []
    for update in ops_of(loop, AccumulateOp):
        alike = accesses_in(loop, root_of(update.source))
        is_fixed = not any(is_defined_in(v, loop) for access in alike for v in access.operands[1:])
        if is_fixed and all(commute(update, other) for other in alike):
            same = [a for a in alike if (a.source, a.indices) == (update.source, update.indices)]
            found += [update] * _one_runs(same, loop)
    return found


def _one_runs(updates: Sequence[AccessOp], loop: ForOp) -> bool:
    """A tail may have taken a copy of the update, and then neither of the two always runs."""
    symbols = dict.fromkeys(symbol for update in updates for symbol in symbols_around(update))
    if not all(map(is_affine, updates)) or any(is_defined_in(s, loop) for s in symbols):
        return False
    point = [Index.of(v) for v in (*(outer.variable for outer in loops_around(loop)), *symbols)]
    runs = any_of(Instance(update).domain for update in updates)
    return covers((point, runs), (point, Instance(loop).domain))
