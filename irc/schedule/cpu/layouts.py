"""Choosing the layouts of a reduction's operands and results."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache, partial
from math import ceil, inf

from irc.dialects.layout import Layout
from irc.dialects.names import split_names
from irc.index import Index, Interval
from irc.schedule.cpu.plans import plan_reduction
from irc.schedule.cpu.tiles import sharing_axes, widths
from irc.schedule.cpu.winograd import WinogradForm
from irc.schedule.decisions import Menu
from irc.schedule.nests import Nest, Operand
from irc.schedule.schedule import Step
from irc.targets.cpu import Cpu
from irc.transforms.layouts import streaming_order

_TRANSPOSE_CYCLES = 8
"""For each register's worth of elements that changes its innermost axis."""
_FINISH_CYCLES = 2
"""For each register's worth of Winograd's sums, which are copied into the result."""


AS_IT_IS = "as it is"

Steps = tuple[Step, ...]


@dataclass(frozen=True)
class _Candidate:
    steps: tuple[Step, ...]
    nest: Nest
    cycles: float = 0
    """The cost of the change that the plan for `nest` does not count."""


def layout_menu(
    nest: Nest, forms: Sequence[WinogradForm], cpu: Cpu, threads: int, best: Callable[[], Steps]
) -> Menu[Steps]:
    candidates = cache(lambda: {_label(c.steps): c for c in _candidates(nest, forms, cpu)})

    def cycles(steps: Steps) -> float:
        candidate = candidates()[_label(steps)]
        plan = plan_reduction(candidate.nest, cpu, threads)
        return plan.cycles + candidate.cycles / threads if plan else inf

    return Menu(best, lambda: (each.steps for each in candidates().values()), cycles, _label)


def _label(steps: Steps) -> str:
    return "; ".join(step.action for step in steps) or AS_IT_IS


def choose_layouts(
    nest: Nest, forms: Sequence[WinogradForm], cpu: Cpu, threads: int
) -> tuple[Step, ...]:
    """The steps that give the fastest plan, counting what they cost at run time."""
    best: tuple[Step, ...] = ()
    least = inf
    for candidate in _candidates(nest, forms, cpu):
        extra = candidate.cycles / threads
        if plan := plan_reduction(candidate.nest, cpu, threads, least - extra):
            best, least = candidate.steps, plan.cycles + extra
    return best


def _candidates(nest: Nest, forms: Sequence[WinogradForm], cpu: Cpu) -> Iterator[_Candidate]:
    """Each layout for the lanes, with each layout for the operands that are broadcast."""
    for form in reversed(forms):
        yield from _for_winograd(nest, form, cpu)
    plain = _Candidate((), nest)
    yield plain
    yield from _for_lanes(plain, cpu)
    for blocked in _for_broadcasts(nest, cpu):
        yield from _for_lanes(blocked, cpu)


def _for_winograd(direct: Nest, form: WinogradForm, cpu: Cpu) -> Iterator[_Candidate]:
    lanes, (sums,) = cpu.lanes(direct.item_bytes), direct.writes
    cycles = sum(_transposing(direct, axis, lanes) for axis in (form.channel, form.filter))
    cycles += sums.bytes / sums.item_bytes / lanes * _FINISH_CYCLES
    base = _Candidate((Step("winograd", direct.name, (form.size,)),), form.products, cycles)
    return _for_lanes(base, cpu, [form.filter])


def _for_lanes(base: _Candidate, cpu: Cpu, axes: Sequence[str] = ()) -> Iterator[_Candidate]:
    """Panels along the results' last axis, or the results in blocks along another."""
    nest, lanes = base.nest, cpu.lanes(base.nest.item_bytes)
    for axis in filter(partial(_is_packable, nest), axes or reversed(nest.parallel)):
        in_place = all(write.steps.get(axis) == 1 for write in nest.writes)
        if not in_place and any(write.dynamic for write in nest.writes):
            continue
        transposing = _transposing(nest, axis, lanes)
        if in_place and not transposing and not _gains_from_panels(nest, axis):
            continue
        cycles = base.cycles + transposing
        for width in reversed(widths(ceil(nest.extents[axis] / lanes) * lanes, lanes)):
            if in_place:
                reads = tuple(_packed(read, axis, width, nest) for read in nest.reads)
                primitive, changed = "pack", replace(nest, reads=reads)
            else:
                primitive, changed = "block", _blocked(nest, axis, width)
            yield _Candidate(
                (*base.steps, Step(primitive, nest.name, (axis, width))), changed, cycles
            )


def _for_broadcasts(nest: Nest, cpu: Cpu) -> Iterator[_Candidate]:
    """A reducing axis in blocks of a cache line, so that a tile reads its operands in long runs."""
    block = cpu.line_bytes // nest.item_bytes
    for axis in nest.reducing[:1] if nest.unordered else []:
        cycles = _transposing(nest, axis, cpu.lanes(nest.item_bytes))
        scattered = all(read.steps.get(axis) != 1 for read in nest.reads)
        if scattered and _is_packable(nest, axis) and nest.extents[axis] % block == 0:
            step = Step("block", nest.name, (axis, block))
            yield _Candidate((step,), _blocked(nest, axis, block), cycles)


def _is_packable(nest: Nest, axis: str) -> bool:
    along = [read for read in nest.reads if axis in read.steps]
    static = axis not in nest.dynamic and not any(read.dynamic for read in along)
    return static and bool(along) and all(_dimension(read, axis) is not None for read in along)


def _gains_from_panels(nest: Nest, axis: str) -> bool:
    """A depthwise convolution loads each vector a few times, too few to pay for a copy of it."""
    along = (read for read in nest.reads if axis in read.steps)
    return bool(sharing_axes(nest, axis)) or all(read.constant for read in along)


def _transposing(nest: Nest, axis: str, lanes: int) -> float:
    """The cycles to make `axis` the innermost in every operand that has it. Constants are free."""
    moved = (o for o in nest.operands if not o.constant and o.steps.get(axis, 1) != 1)
    return sum(operand.bytes / operand.item_bytes for operand in moved) / lanes * _TRANSPOSE_CYCLES


def _dimension(operand: Operand, axis: str) -> int | None:
    dims = [dim for dim, index in enumerate(operand.indices) if axis in index.variables]
    return dims[0] if len(dims) == 1 and operand.indices[dims[0]].variable == axis else None


def _packed(operand: Operand, axis: str, width: int, nest: Nest) -> Operand:
    if (dim := _dimension(operand, axis)) is None:
        return operand
    order = streaming_order(operand.indices, [] if axis in nest.reducing else nest.reducing)
    return operand.packed(Layout(((dim, width),), order))


def _blocked(nest: Nest, axis: str, width: int) -> Nest:
    """The nest once `axis` is two axes, and all that lies along it is packed."""
    outer, inner = split_names(axis)
    point = {axis: Index.of(outer) * width + Index.of(inner)}

    def ranges(variable: object) -> Interval:
        return Interval(0, width - 1) if variable == inner else Interval()

    def rewritten(operand: Operand) -> Operand:
        return _packed(operand, axis, width, nest).substituted(point, ranges)

    extents = {outer if name == axis else name: n for name, n in nest.extents.items()}
    extents |= {outer: ceil(nest.extents[axis] / width), inner: width}
    reads, writes = (tuple(map(rewritten, operands)) for operands in (nest.reads, nest.writes))
    return replace(nest, extents=extents, reads=reads, writes=writes)
