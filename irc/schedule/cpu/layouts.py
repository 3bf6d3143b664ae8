"""Choosing the layouts of a reduction's operands and results."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace
from math import ceil, inf

from irc.dialects.layout import Layout
from irc.index import Index, Interval
from irc.schedule.cpu.plans import plan_reduction
from irc.schedule.cpu.tiles import widths
from irc.schedule.nests import Nest, Operand
from irc.schedule.schedule import Step
from irc.targets.cpu import Cpu
from irc.transforms.editing import split_names
from irc.transforms.layouts import streaming_order

_TRANSPOSE_CYCLES = 8
"""For each register's worth of elements that changes its innermost axis."""


@dataclass(frozen=True)
class _Candidate:
    steps: tuple[Step, ...]
    nest: Nest
    cycles: float = 0
    """The cost of the change that the plan for `nest` does not count."""


def choose_layouts(nest: Nest, cpu: Cpu, threads: int) -> tuple[Step, ...]:
    """The steps that give the fastest plan, counting what they cost at run time."""
    best: tuple[Step, ...] = ()
    least = inf
    for candidate in _candidates(nest, cpu):
        extra = candidate.cycles / threads
        if plan := plan_reduction(candidate.nest, cpu, threads, least - extra):
            best, least = candidate.steps, plan.cycles + extra
    return best


def _candidates(nest: Nest, cpu: Cpu) -> Iterator[_Candidate]:
    yield _Candidate((), nest)
    lanes = cpu.lanes(nest.item_bytes)
    for axis in reversed(nest.parallel):
        along = [read for read in nest.reads if axis in read.steps]
        if not along or any(_dimension(read, axis) is None for read in along):
            continue
        moved = [read for read in along if not read.constant and read.steps[axis] != 1]
        in_place = all(write.steps[axis] == 1 for write in nest.writes)
        moved += [] if in_place else nest.writes
        cycles = sum(o.bytes / o.item_bytes for o in moved) / lanes * _TRANSPOSE_CYCLES
        for width in reversed(widths(ceil(nest.extents[axis] / lanes) * lanes, lanes)):
            reads = tuple(_packed(read, axis, width, nest) for read in nest.reads)
            packed = replace(nest, reads=reads)
            if in_place:
                yield _Candidate((Step("pack", nest.name, axis, width),), packed, cycles)
            else:
                blocked = _blocked(packed, axis, width)
                yield _Candidate((Step("block", nest.name, axis, width),), blocked, cycles)


def _dimension(operand: Operand, axis: str) -> int | None:
    dims = [dim for dim, index in enumerate(operand.indices) if axis in index.variables]
    return dims[0] if len(dims) == 1 and operand.indices[dims[0]].variable == axis else None


def _packed(operand: Operand, axis: str, width: int, nest: Nest) -> Operand:
    if (dim := _dimension(operand, axis)) is None:
        return operand
    order = streaming_order(operand.indices, nest.reducing)
    return operand.packed(Layout(((dim, width),), order))


def _blocked(nest: Nest, axis: str, width: int) -> Nest:
    """The nest once `axis` is two axes, and its results are packed too."""
    outer, inner = split_names(axis)
    point = {axis: Index.of(outer) * width + Index.of(inner)}

    def rewritten(operand: Operand) -> Operand:
        indices = (index.substitute(point) for index in operand.indices)
        ranges = {inner: Interval(0, width - 1)}
        tidied = (index.simplify(lambda v: ranges.get(v, Interval())) for index in indices)
        return replace(operand, indices=tuple(tidied))

    extents = {outer if name == axis else name: n for name, n in nest.extents.items()}
    extents |= {outer: ceil(nest.extents[axis] / width), inner: width}
    writes = (rewritten(_packed(write, axis, width, nest)) for write in nest.writes)
    return replace(
        nest, extents=extents, reads=tuple(map(rewritten, nest.reads)), writes=tuple(writes)
    )
