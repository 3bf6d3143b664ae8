"""Placing a barrier wherever a thread must see, or must not yet disturb, another's access."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field

from xdsl.ir import Block, Operation

from irc.analysis.buffers import root_of, written_roots
from irc.analysis.dependences import find_dependence
from irc.analysis.launches import is_private
from irc.analysis.loops import loops_around
from irc.analysis.polyhedra import Formula, Instance, all_of, any_of, equal
from irc.dialects.affine import ForOp, IfOp
from irc.dialects.building import Builder, position_of
from irc.dialects.gpu import BarrierOp, LaunchOp
from irc.dialects.indexed import AccessOp
from irc.remarks import remark


def place_barriers(launch: LaunchOp) -> None:
    if launch.block_size > 1:
        _Placement(launch).in_block(launch.body.block)


@dataclass
class _Exposed:
    """The accesses of some code that no barrier in it parts from what precedes, or follows."""

    first: list[AccessOp] = field(default_factory=list)
    last: list[AccessOp] = field(default_factory=list)
    waits: bool = False
    """Whether the code always passes a barrier."""


class _Placement:
    """Works from the inside out, so that each barrier is in as few loops as it can be."""

    def __init__(self, launch: LaunchOp) -> None:
        self.launch = launch
        self.changing = {root for root in written_roots(launch) if not is_private(root, launch)}

    def in_block(self, block: Block) -> _Exposed:
        whole = _Exposed()
        for op in list(block.ops):
            part = self._in_op(op)
            if self._conflict(whole.last, part.first, None):
                Builder.before(op).insert(BarrierOp())
                whole.last, whole.waits = [], True
            whole.first += [] if whole.waits else part.first
            whole.last = part.last + ([] if part.waits else whole.last)
            whole.waits |= part.waits
        return whole

    def _in_op(self, op: Operation) -> _Exposed:
        if isinstance(op, AccessOp) and root_of(op.source) in self.changing:
            return _Exposed([op], [op])
        if not op.regions:
            return _Exposed(waits=isinstance(op, BarrierOp))
        inner = self.in_block(op.regions[0].block)
        if isinstance(op, IfOp):
            other = self.in_block(op.otherwise.block)
            waits = inner.waits and other.waits
            return _Exposed(inner.first + other.first, inner.last + other.last, waits)
        if isinstance(op, ForOp):
            if self._conflict(inner.last, inner.first, op):
                Builder(op.body.block, op.location).insert(BarrierOp())
                inner.last, inner.waits = [], True
            inner.waits &= bool(op.trip_count)
        return inner

    def _conflict(
        self, earlier: Sequence[AccessOp], later: Sequence[AccessOp], carrier: ForOp | None
    ) -> bool:
        """Whether two threads share an element: in one pass, or in two iterations of `carrier`."""
        launch = self.launch

        def order(a: Instance, b: Instance) -> Formula:
            common = [loop for loop in loops_around(a.op, launch) if loop.is_ancestor(b.op)]
            if carrier is not None:
                common = common[: common.index(carrier)]
            alike = [*launch.blocks, *(loop.variable for loop in common)]
            gaps = (a(axis) - b(axis) for axis in launch.threads)
            parts = [equal([*map(a, alike)], [*map(b, alike)])]
            parts += [any_of(side - 1 for gap in gaps for side in (gap, -gap))]
            parts += [b(carrier.variable) - a(carrier.variable) - 1] if carrier else []
            return all_of(parts)

        pairs = [
            (a, b)
            for a in earlier
            for b in later
            if (a.WRITES or b.WRITES) and root_of(a.source) is root_of(b.source)
        ]
        if found := find_dependence(pairs, launch, order):
            remark("a barrier keeps two threads in order", position_of(launch), found.notes())
        return found is not None
