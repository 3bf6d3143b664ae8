"""Laying out a shared buffer anew, so that the threads of a warp reach different banks."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from math import ceil, prod
from typing import Any, NamedTuple

from xdsl.ir import SSAValue

from irc.analysis.banks import Phases, phases_of
from irc.analysis.bounds import ranges_in
from irc.analysis.launches import aligned_bytes, shared_buffers
from irc.analysis.transfers import position_of_access, transfer_width
from irc.dialects.affine import AllocOp
from irc.dialects.building import Builder, erase, error_at, position_of
from irc.dialects.elements import dtype_of, element_of, shape_of
from irc.dialects.gpu import SHARED, LaunchOp
from irc.dialects.indexed import AccessOp
from irc.index import Index, delinearize, strides_of
from irc.remarks import declining, remark
from irc.targets.gpu import BANK_BYTES, BANKS, MAX_SHARED_BYTES

_WORTHWHILE = 0.75
"""A layout that leaves more of the conflicts than this does not pay for its arithmetic."""


@dataclass(frozen=True)
class Padding:
    """A gap after every `period` elements."""

    period: int
    gap: int

    def __call__(self, position: Any) -> Any:
        return position + position // self.period * self.gap

    def subscripts(self, position: Index, shape: Sequence[int]) -> list[Index]:
        rows = self.shape(shape)[:-1]
        return [*delinearize(position // self.period, rows), position % self.period]

    def shape(self, shape: Sequence[int]) -> list[int]:
        """The leading dimensions that are whole periods stay as they are."""
        strides = strides_of(shape)
        kept = [n for n, stride in zip(shape, strides, strict=True) if stride % self.period == 0]
        rows = ceil(prod(shape[len(kept) :]) / self.period)
        return [*kept, *[rows] * (rows > 1 or not kept), self.period + self.gap]

    def __str__(self) -> str:
        return f"padded by {self.gap} after every {self.period} elements"


@dataclass(frozen=True)
class Swizzle:
    """Each run of `row` elements is rotated, by `shift` more after every `period` elements."""

    row: int
    period: int
    shift: int

    def __call__(self, position: Any) -> Any:
        return position // self.row * self.row + self._column(position)

    def subscripts(self, position: Index, shape: Sequence[int]) -> list[Index]:
        return [*delinearize(position // self.row, self.shape(shape)[:-1]), self._column(position)]

    def shape(self, shape: Sequence[int]) -> list[int]:
        return Padding(self.row, 0).shape(shape)

    def _column(self, position: Any) -> Any:
        return (position % self.row + position // self.period * self.shift) % self.row

    def __str__(self) -> str:
        return f"swizzled: rows of {self.row} turn by {self.shift} every {self.period} elements"


Layout = Padding | Swizzle


class _Choice(NamedTuple):
    layout: Layout
    conflicts: int
    widths: Mapping[AccessOp, int]
    """The lanes that each access then moves at once."""


def avoid_bank_conflicts(launch: LaunchOp) -> None:
    """One layout may go on top of another, so a second run finds nothing to do."""
    for number in range(len(shared_buffers(launch))):
        with declining():
            while _improve(shared_buffers(launch)[number], _spare_bytes(launch)):
                pass


def _spare_bytes(launch: LaunchOp) -> int:
    return MAX_SHARED_BYTES - aligned_bytes(shared_buffers(launch))


def _improve(buffer: SSAValue, spare_bytes: int) -> bool:
    """Takes the layout with the fewest conflicts, and says whether it has any."""
    alloc, name = buffer.owner, f"%{buffer.name_hint or 'buffer'}"
    assert isinstance(alloc, AllocOp)
    users = [use.operation for use in buffer.uses]
    accesses = [user for user in users if isinstance(user, AccessOp)]
    phases = {access: found for access in accesses if (found := phases_of(access))}
    before = sum(each.conflicts().cycles for each in phases.values())
    if not before:
        return False
    if len(phases) < len(users) or any(access.fallback is not None for access in accesses):
        raise error_at(alloc, f"cannot lay out {name} anew: not every use of it is a known access")
    for layout, after, widths in reversed([*_choices(buffer, phases, before, spare_bytes)]):
        if _relay(alloc, widths, layout):
            is_cut = any(widths[access] < each.width for access, each in phases.items())
            how = (
                f"{layout}, and its stores cut to runs of {max(widths.values())}"
                if is_cut
                else layout
            )
            remark(f"{name} is {how}: {before} conflicts become {after}", position_of(alloc))
            return after > 0
    raise error_at(alloc, f"no layout that fits removes enough conflicts from {name}")


def _choices(
    buffer: SSAValue, phases: Mapping[AccessOp, Phases], cycles: int, spare_bytes: int
) -> Iterator[_Choice]:
    """The best layout that keeps every access whole, and then better ones with narrower stores.

    Down to a word, a store's pieces take as many phases as it did. Loads are never cut, since
    an inner loop would pay for the instructions.
    """
    word = BANK_BYTES // dtype_of(buffer.type).itemsize
    narrowest = max(1, word, *(each.width for access, each in phases.items() if not access.WRITES))
    unit, tried = max(each.width for each in phases.values()), set[Layout]()
    while True:
        best, least = None, int(cycles * _WORTHWHILE) + 1
        layouts = [each for each in _layouts(buffer, unit, spare_bytes) if each not in tried]
        for layout in layouts:
            if least and (found := _cycles(phases.values(), layout, least)) < least:
                best, least = layout, found
        if best is not None:
            cycles = least
            yield _Choice(best, cycles, {access: each.width for access, each in phases.items()})
        tried.update(layouts)
        if not cycles or (unit := unit // 2) < narrowest:
            return
        cut = {a: phases_of(a, unit) if each.width > unit else each for a, each in phases.items()}
        if None in cut.values():
            return
        phases = {access: each for access, each in cut.items() if each}


def _cycles(phases: Iterable[Phases], layout: Layout, enough: int) -> int:
    total = 0
    for each in phases:
        if (total := total + each.conflicts(layout).cycles) >= enough:
            break
    return total


def _layouts(buffer: SSAValue, unit: int, spare_bytes: int) -> Iterator[Layout]:
    """Every period and shift is a multiple of `unit`, so such runs stay whole and aligned.

    Padding goes first, as it adds no arithmetic.
    """
    shape, item_bytes = shape_of(buffer.type), dtype_of(buffer.type).itemsize
    size, line = prod(shape), BANKS * BANK_BYTES // item_bytes
    rows = [stride for stride in reversed(strides_of(shape)) if stride > 1]
    doubled = (row << n for row in (*rows, line) for n in range(6))
    periods = [p for p in dict.fromkeys([*rows, *doubled]) if p % unit == 0 and p < size]
    step = max(unit, BANK_BYTES // item_bytes)
    for padding in (Padding(period, gap) for period in periods for gap in range(step, line, step)):
        if (prod(padding.shape(shape)) - size) * item_bytes <= spare_bytes:
            yield padding
    for row in (row for row in dict.fromkeys([*rows, line]) if row % unit == 0 == size % row):
        for period in (period for period in periods if period % row == 0):
            yield from (Swizzle(row, period, shift) for shift in range(step, min(row, line), step))


def _relay(alloc: AllocOp, widths: Mapping[AccessOp, int], layout: Layout) -> bool:
    """False, with nothing changed, if an access would not have the width that was counted on."""
    old, shape = alloc.result, shape_of(alloc.result.type)
    fresh = AllocOp(element_of(old.type), layout.shape(shape), SHARED)
    new = Builder.before(alloc).value(fresh, old.name_hint)
    saved = {access: access.indices for access in widths}
    for access in widths:
        subscripts = layout.subscripts(position_of_access(access), shape)
        access.retarget(new, [index.simplify(ranges_in(access)) for index in subscripts])
    fits = all(transfer_width(access) == width for access, width in widths.items())
    for access, indices in () if fits else saved.items():
        access.retarget(old, indices)
    erase(alloc if fits else fresh)
    return fits
