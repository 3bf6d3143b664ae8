"""A loop nest as a plain record: all that a cost model needs, at either level of the IR."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from math import ceil, inf, prod
from typing import Any, NamedTuple

from xdsl.dialects.func import FuncOp
from xdsl.ir import Operation

from irc.analysis.buffers import accesses_in, is_weight, root_of
from irc.analysis.contractions import is_constant
from irc.analysis.loops import most_trips, owner_of, perfect_nest
from irc.analysis.sizes import sizes_of
from irc.dialects.affine import AccumulateOp, ForOp, StageOp, WriteLike
from irc.dialects.elements import dtype_of
from irc.dialects.functions import is_unordered
from irc.dialects.indexed import AccessOp
from irc.dialects.kernels import is_kernel
from irc.dialects.layout import Layout, PackOp
from irc.dialects.scalars import SCALAR_OPS
from irc.dialects.tensor import ComputeOp, ReadOp
from irc.index import Division, FloorDiv, Index, Ranges, linearize, unbounded

Extents = Mapping[str, int]

_INSTRUCTIONS = {
    "maximumf": 4, "minimumf": 4, "maxnumf": 8, "minnumf": 8,
    "exp": 16, "log": 27, "tanh": 16, "erf": 18,
}  # fmt: skip
"""The ops that take several instructions and registers."""


_LIKELY_SIZE = 960
"""What the cost model takes a size to be that is known only at run time."""
_LIKELY_BATCH = 2
"""The same for the first of three or more dimensions."""


def estimate(size: Index) -> int:
    return max(0, int(size.evaluate(defaultdict(lambda: _LIKELY_SIZE))))


def likely_trips(loop: ForOp) -> int:
    return int(trips) if (trips := most_trips(loop)) < inf else _LIKELY_SIZE


def _likely_shape(sizes: Sequence[Index]) -> tuple[int, ...]:
    shape = [*map(estimate, sizes)]
    is_batch = len(sizes) >= 3 and not sizes[0].is_constant
    return (_LIKELY_BATCH, *shape[1:]) if is_batch else tuple(shape)


class Footprint(NamedTuple):
    bytes: float
    """In whole cache lines."""
    runs: float
    """The number of contiguous pieces."""


@dataclass(frozen=True)
class Operand:
    """One access. The variables of `indices` are the names of axes, or values from elsewhere."""

    shape: tuple[int, ...]
    item_bytes: int
    indices: tuple[Index, ...]
    constant: bool = False
    aligned: bool = False
    """Whether irc allocates it, rather than the caller."""
    guarded: bool = False
    dynamic: bool = False
    """Whether `shape` holds estimates."""
    original: Operand | None = None
    """What it is copied from or to, by a stage that can work a block at a time. Same axes."""

    @cached_property
    def position(self) -> Index:
        return linearize(self.indices, self.shape).simplify(unbounded)

    @cached_property
    def steps(self) -> Mapping[str, int]:
        """The distance in elements that the first step along each of its axes moves."""
        variables = list(dict.fromkeys(v for index in self.indices for v in index.variables))
        origin = dict.fromkeys(variables, 0)
        start = self.position.evaluate(origin)
        return {
            axis: self.position.evaluate({**origin, axis: 1}) - start
            for axis in variables
            if isinstance(axis, str)
        }

    def period(self, axis: str) -> int | None:
        """The width of the panels into which the operand is cut along `axis`."""
        divisions = (a for index in self.indices for a in index.terms if isinstance(a, Division))
        return next((a.divisor for a in divisions if a.dividend == Index.of(axis)), None)

    @property
    def bytes(self) -> int:
        return prod(self.shape) * self.item_bytes

    def footprint(self, extents: Extents, line_bytes: int) -> Footprint:
        """What a box of iterations touches."""
        run, runs, contiguous = float(self.item_bytes), 1.0, True
        for size, rates in zip(reversed(self.shape), reversed(self._rates), strict=True):
            reach, points = 1.0, 1
            for axis, rate in rates:
                extent = extents.get(axis, 1)
                reach, points = reach + rate * (extent - 1), points * extent
            if contiguous:
                run *= min(size, int(reach))
                contiguous = reach >= size
            else:
                runs *= min(size, int(reach), points)
        return Footprint(runs * ceil(run / line_bytes) * line_bytes, runs)

    @cached_property
    def _rates(self) -> list[list[tuple[str, float]]]:
        return [list(_rates(index, 1).items()) for index in self.indices]

    def substituted(self, axes: Mapping[str, Index], ranges: Ranges = unbounded) -> Operand:
        indices = tuple(index.substitute(axes).simplify(ranges) for index in self.indices)
        original = self.original and self.original.substituted(axes, ranges)
        return replace(self, indices=indices, original=original)

    def as_copy(self) -> Operand:
        """The operand, where a stage makes or consumes it at about the cost of copying it."""
        return replace(self, original=self)

    def packed(self, layout: Layout) -> Operand:
        indices = tuple(layout.packed_indices(self.indices))
        shape = tuple(layout.packed_shape(self.shape))
        original = None if self.constant else self.original or self
        return replace(self, shape=shape, indices=indices, original=original)


@dataclass(frozen=True)
class Nest:
    """A perfect nest. An axis reduces if no write moves along it."""

    name: str
    extents: Extents
    reads: tuple[Operand, ...]
    writes: tuple[Operand, ...]
    operations: int
    """The arithmetic instructions in one iteration."""
    unordered: bool
    """Whether the nest is one accumulation that may be reordered."""
    dynamic: frozenset[str] = frozenset()
    """The axes whose extents are estimates."""
    ragged: frozenset[str] = frozenset()
    """The axes whose loops may start late, as in the first band of fused layers."""
    whole: frozenset[str] = frozenset()
    """The axes that a task must cover if it is to make and consume its own copies."""

    @cached_property
    def reducing(self) -> list[str]:
        moving = {axis for write in self.writes for axis in write.steps}
        return [axis for axis, n in self.extents.items() if axis not in moving and n > 1]

    @cached_property
    def parallel(self) -> list[str]:
        return [axis for axis, n in self.extents.items() if axis not in self.reducing and n > 1]

    @property
    def operands(self) -> tuple[Operand, ...]:
        return (*self.reads, *self.writes)

    @property
    def item_bytes(self) -> int:
        """The width at which it computes. Narrow types take up lanes of 32 bits."""
        return max(4, *(operand.item_bytes for operand in self.operands))

    def size(self, axes: Iterable[str] | None = None) -> int:
        return prod(self.extents[axis] for axis in (self.extents if axes is None else axes))


def reduces(stage: StageOp) -> bool | None:
    """Whether the record of `stage` would have a reducing axis. None if it would have no record."""
    loops = perfect_nest(stage)
    body = list(loops[-1].body.block.ops) if loops else []
    writes = [op for op in body if isinstance(op, WriteLike)]
    trips = {loop.label: likely_trips(loop) for loop in loops}
    if (
        not writes
        or any(op.regions for op in body)
        or len(trips) < len(loops)
        or 0 in trips.values()
    ):
        return None
    moving = {variable for write in writes for variable in write.variables}
    return any(trips[loop.label] > 1 and loop.variable not in moving for loop in loops)


def nest_of_stage(stage: StageOp) -> Nest | None:
    """The record of a stage that is one perfect nest, and writes something."""
    if reduces(stage) is None:
        return None
    loops = perfect_nest(stage)
    extents = {loop.label: likely_trips(loop) for loop in loops}
    dynamic = frozenset(loop.label for loop in loops if most_trips(loop) == inf)
    if len(loops) > 3 and loops[0].label in dynamic:
        extents[loops[0].label] = _LIKELY_BATCH
    accesses = accesses_in(stage)
    writes = [access for access in accesses if access.WRITES]
    names = {loop.variable: loop.label for loop in loops}
    written = {write.source for write in writes}
    accumulates = [write for write in writes if isinstance(write, AccumulateOp)]
    return Nest(
        stage.stage.data,
        extents,
        tuple(_operand(access, names) for access in accesses if access.source not in written),
        tuple(_operand(write, names) for write in writes),
        _operations(stage, [write.combiner.data for write in accumulates]),
        unordered=len(writes) == 1 and any(write.unordered is not None for write in accumulates),
        ragged=frozenset(loop.label for loop in loops if len(loop.lower) > 1),
        dynamic=dynamic,
    )


def nest_of_reduction(compute: ComputeOp) -> Nest | None:
    """The record of the nest that a computation's reduction will be lowered to."""
    reduction = compute.reduction
    if reduction is None:
        return None
    shape, sizes = _likely_shape(compute.sizes), (*compute.sizes, *reduction.sizes)
    extents = (*shape, *map(estimate, reduction.sizes))
    if 0 in extents:
        return None
    axes = (*compute.names, *reduction.names)
    names = dict(zip((*compute.axes, *reduction.axes), axes, strict=True))
    point, combiners = tuple(map(Index.of, compute.names)), reduction.combiners

    def operand(read: ReadOp) -> Operand:
        found, producer = _operand(read, names), read.tensor.owner
        is_copy = isinstance(producer, ComputeOp) and producer.reduction is None
        is_packed = isinstance(producer, PackOp) and not found.constant
        return found.as_copy() if is_copy or is_packed else found

    dynamic = frozenset(a for a, size in zip(axes, sizes, strict=True) if not size.is_constant)
    is_open = not dynamic.isdisjoint(compute.names)
    return Nest(
        compute.stage.data,
        dict(zip(axes, extents, strict=True)),
        tuple(map(operand, (op for op in reduction.walk() if isinstance(op, ReadOp)))),
        tuple(
            Operand(shape, dtype_of(t).itemsize, point, dynamic=is_open)
            for t in reduction.result_types
        ),
        _operations(reduction, combiners),
        unordered=len(combiners) == 1 and is_unordered(reduction),
        dynamic=dynamic,
    )


def _operand(access: AccessOp, names: Mapping[Any, str]) -> Operand:
    sizes, owner = sizes_of(access.source), owner_of(root_of(access.source))
    return Operand(
        _likely_shape(sizes),
        dtype_of(access.source.type).itemsize,
        tuple(index.substitute(names) for index in access.indices),
        constant=is_weight(access.source) or is_constant(access.source),
        aligned=not isinstance(owner, FuncOp) or is_kernel(owner),
        guarded=access.fallback is not None,
        dynamic=not all(size.is_constant for size in sizes),
    )


def _operations(op: Operation, combiners: Sequence[str]) -> int:
    names = [nested.name.split(".")[1] for nested in op.walk() if nested.name in SCALAR_OPS]
    fused = "addf" in combiners and "mulf" in names
    return max(1, sum(_INSTRUCTIONS.get(name, 1) for name in (*names, *combiners)) - fused)


def _rates(index: Index, scale: float) -> dict[str, float]:
    """How far, on average, one step along each axis moves the subscript."""
    rates: dict[str, float] = {}
    for atom, weight in index.terms.items():
        if isinstance(atom, Division):
            slower = atom.divisor if isinstance(atom, FloorDiv) else 1
            rates |= _rates(atom.dividend, scale * abs(weight) / slower)
        elif isinstance(atom, str):
            rates[atom] = scale * abs(weight)
    return rates


def can_merge(nest: Nest, outer: str, inner: str) -> bool:
    for operand in nest.operands:
        outer_step, inner_step = operand.position.stride(outer), operand.position.stride(inner)
        if operand.guarded or operand.dynamic or outer_step is None or inner_step is None:
            return False
        if outer_step != inner_step * nest.extents[inner] and nest.extents[outer] > 1:
            return False
    return True
