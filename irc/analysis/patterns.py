"""One run of an instruction as strides, counts and borders, with as few dimensions as it needs."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

from irc.analysis.bounds import inside_conditions
from irc.analysis.executions import Values, steps_of
from irc.dialects.affine import ForOp
from irc.dialects.building import error_at
from irc.dialects.elements import shape_of
from irc.dialects.indexed import AccessOp
from irc.dialects.names import merged_name
from irc.index import Index, linearize


@dataclass(frozen=True)
class Extent:
    """The steps of a loop: those in a load's border, those inside its buffer, and the border's."""

    first: int
    before: int
    inside: int
    after: int

    @property
    def whole(self) -> int:
        return self.before + self.inside + self.after


@dataclass(frozen=True)
class Dimension:
    name: str
    strides: tuple[int, ...]
    """In elements, for each access."""
    inside: int
    before: int = 0
    after: int = 0

    @property
    def whole(self) -> int:
        return self.before + self.inside + self.after

    @property
    def is_padded(self) -> bool:
        return self.inside < self.whole


def position(access: AccessOp) -> Index:
    return linearize(access.indices, shape_of(access.source.type))


def extents_of(loops: Sequence[ForOp], load: AccessOp | None, values: Values) -> tuple[Extent, ...]:
    """If all of the load is outside its buffer, every loop has nothing inside."""
    steps = [steps_of(loop, values) for loop in loops]
    inside, origin = list(steps), {**values, **{loop.variable: 0 for loop in loops}}
    for condition in inside_conditions(load) if load and load.fallback is not None else ():
        moving = [
            n
            for n, loop in enumerate(loops)
            if len(steps[n]) > 1 and condition.stride(loop.variable)
        ]
        still = {loop.variable: steps[n].start for n, loop in enumerate(loops) if n not in moving}
        slack = condition.evaluate(origin | still)
        if len(moving) > 1:
            assert load is not None
            raise error_at(load, "DMA cannot pad this load: its border moves with two loops")
        for n in moving:
            stride, span = condition.stride(loops[n].variable) or 1, inside[n]
            low, high = (
                (-(slack // stride), span.stop)
                if stride > 0
                else (span.start, slack // -stride + 1)
            )
            inside[n] = range(max(low, span.start), min(high, span.stop))
        if not moving and slack < 0:
            inside = [range(0)] * len(loops)
    if not all(inside):
        return tuple(Extent(span.start, len(span), 0, 0) for span in steps)
    return tuple(
        Extent(span.start, part.start - span.start, len(part), span.stop - part.stop)
        for span, part in zip(steps, inside, strict=True)
    )


def dimensions_of(
    loops: Sequence[ForOp], extents: Sequence[Extent], accesses: Sequence[AccessOp]
) -> list[Dimension]:
    positions = [position(access) for access in accesses]
    return [
        Dimension(
            loop.label,
            tuple(at.stride(loop.variable) or 0 for at in positions),
            e.inside,
            e.before,
            e.after,
        )
        for loop, e in zip(loops, extents, strict=True)
    ]


def merged(dimensions: Sequence[Dimension]) -> list[Dimension]:
    """Joins each dimension with the one inside it, where every access runs straight on."""
    found: list[Dimension] = []
    for outer in (dim for dim in reversed(dimensions) if dim.whole != 1 or dim.is_padded):
        inner = found[0] if found else None
        if inner and _runs_on(inner, outer):
            found[0] = replace(
                inner, name=merged_name(outer.name, inner.name), inside=inner.inside * outer.inside
            )
        else:
            found.insert(0, outer)
    return found


def as_rows(dimensions: Sequence[Dimension]) -> tuple[list[Dimension], Dimension, Dimension]:
    """A copy that is dense on its second side, as the loops around it, its rows, and one row."""
    outer = merged(dimensions)
    row = outer.pop() if outer and outer[-1].strides == (1, 1) else Dimension("once", (1, 1), 1)
    if outer and outer[-1].strides[0] >= 0 and outer[-1].strides[1] == row.whole:
        return outer[:-1], outer[-1], row
    return outer, one_row(row), row


def one_row(row: Dimension) -> Dimension:
    return Dimension("once", (row.inside, row.whole), 1)


def is_one_to_one(dimensions: Sequence[Dimension], access: int) -> bool:
    """Whether each stride of that access steps over all that the smaller ones reach."""
    reach = 0
    for stride, count in sorted((abs(dim.strides[access]), dim.whole) for dim in dimensions):
        if count > 1 and stride <= reach:
            return False
        reach += stride * (count - 1)
    return True


def _runs_on(inner: Dimension, outer: Dimension) -> bool:
    follows = outer.strides == tuple(stride * inner.inside for stride in inner.strides)
    return follows and not inner.is_padded and not outer.is_padded
