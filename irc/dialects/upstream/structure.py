"""The loops and subscripts that a structured `linalg` op stands for."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from math import prod

import numpy as np
from xdsl.dialects.builtin import DYNAMIC_INDEX, AffineMapAttr, MemRefType, TensorType
from xdsl.ir import Attribute, Operation, SSAValue
from xdsl.utils.exceptions import VerifyException

from irc.dialects.elements import element_of, shape_of
from irc.dialects.indexed import require
from irc.dialects.upstream.attributes import case_of
from irc.dialects.upstream.definition import UpstreamOp
from irc.dialects.upstream.maps import indices_of, projection
from irc.dialects.upstream.named import NAMED, WINDOWS
from irc.index import Index, Interval
from irc.wording import counted

Maps = tuple[tuple[Index, ...], ...]
_Loops = tuple[Sequence[str], Maps]

_MOST_POINTS_TRIED = 1 << 22


@dataclass(frozen=True)
class Structure:
    """`maps` has the subscripts of each input and then each output, over the names in `axes`.

    An extent that no operand's type states is `DYNAMIC_INDEX`.
    """

    inputs: tuple[SSAValue, ...]
    outputs: tuple[SSAValue, ...]
    axes: tuple[str, ...]
    reducing: tuple[bool, ...]
    maps: Maps
    extents: tuple[int, ...]


def structure_of(op: Operation) -> Structure:
    """Raises VerifyException if the operands' shapes do not fit the op."""
    assert isinstance(op, UpstreamOp)
    inputs, outputs = operands_of(op)
    require(outputs, "expected an output")
    shapes = [_shape(value.type) for value in inputs + outputs]
    axes, maps = _LOOPS.get(op.name, _named)(op, [len(shape) for shape in shapes])
    require(len(maps) == len(shapes), f"expected {len(shapes)} indexing maps, got {len(maps)}")
    if op.name == "linalg.generic":
        reducing = [kind == "reduction" for kind in iterators_of(op)]
    else:
        written = {variable for index in maps[-1] for variable in index.variables}
        reducing = [axis not in written for axis in axes]
    extents = _extents(axes, maps, shapes)
    return Structure(inputs, outputs, tuple(axes), tuple(reducing), maps, extents)


def operands_of(op: UpstreamOp) -> tuple[tuple[SSAValue, ...], tuple[SSAValue, ...]]:
    """The inputs and the outputs."""
    if op.name == "linalg.reduce":
        half, odd = divmod(len(op.operands), 2)
        require(not odd, "expected as many outputs as inputs")
        return tuple(op.operands[:half]), tuple(op.operands[half:])
    groups = op.groups()
    return groups["inputs"], groups["outputs"]


def scalar_of(type: Attribute) -> Attribute:
    """What the body sees of an operand. A vector is passed whole."""
    return element_of(type) if isinstance(type, TensorType | MemRefType) else type


def iterators_of(op: UpstreamOp) -> list[str]:
    kinds = [case_of(kind, "linalg.iterator_type") or "" for kind in op.get("iterator_types")]
    require({*kinds} <= {"parallel", "reduction"}, "an iterator is 'parallel' or 'reduction'")
    return kinds


def default_maps(op: UpstreamOp) -> list[AffineMapAttr]:
    """The `indexing_maps` of a matmul or a `linalg.elementwise` whose text gives none."""
    if op.name == "linalg.elementwise":
        rank = len(_shape(op.operands[-1].type))
        return [projection(rank, range(rank))] * len(op.operands)
    words = NAMED[op.name].subscripts.split()
    axes = _matmul_axes(op)
    return [projection(len(axes), map(axes.index, word)) for word in words]


def _shape(type: Attribute) -> tuple[int, ...]:
    return shape_of(type) if isinstance(type, TensorType | MemRefType) else ()


def _numbered(count: int) -> list[str]:
    return [f"d{position}" for position in range(count)]


def _plain(axes: Sequence[str]) -> tuple[Index, ...]:
    return tuple(map(Index.of, axes))


def _matmul_axes(op: UpstreamOp) -> str:
    return "ijk" if op.name == "linalg.matmul" else "bijk"


def _mapped(op: UpstreamOp, axes: Sequence[str]) -> _Loops:
    maps = op.get("indexing_maps") if "indexing_maps" in op.properties else default_maps(op)
    for attribute in maps:
        require(not attribute.data.num_symbols, "an indexing map takes no symbols")
        count = attribute.data.num_dims
        require(
            count == len(axes),
            f"expected indexing maps of {counted(len(axes), 'loop')}, got {count}",
        )
    try:
        return axes, tuple(indices_of(attribute, axes) for attribute in maps)
    except ValueError as error:
        raise VerifyException(str(error)) from None


def _generic(op: UpstreamOp, ranks: Sequence[int]) -> _Loops:
    return _mapped(op, _numbered(len(op.get("iterator_types"))))


def _contract(op: UpstreamOp, ranks: Sequence[int]) -> _Loops:
    count = max((attribute.data.num_dims for attribute in op.get("indexing_maps")), default=0)
    return _mapped(op, _numbered(count))


def _elementwise(op: UpstreamOp, ranks: Sequence[int]) -> _Loops:
    return _mapped(op, _numbered(ranks[-1]))


def _map(op: UpstreamOp, ranks: Sequence[int]) -> _Loops:
    axes = _numbered(ranks[-1])
    return axes, (_plain(axes),) * len(ranks)


def _without(op: UpstreamOp, axes: Sequence[str]) -> tuple[Index, ...]:
    dims = op.integers("dimensions")
    fits = len({*dims}) == len(dims) and all(0 <= dim < len(axes) for dim in dims)
    require(fits, f"expected distinct dimensions below {len(axes)}, got {list(dims)}")
    return _plain([axis for dim, axis in enumerate(axes) if dim not in dims])


def _reduce(op: UpstreamOp, ranks: Sequence[int]) -> _Loops:
    axes, count = _numbered(ranks[0]), len(ranks) // 2
    return axes, (_plain(axes),) * count + (_without(op, axes),) * count


def _broadcast(op: UpstreamOp, ranks: Sequence[int]) -> _Loops:
    axes = _numbered(ranks[-1])
    return axes, (_without(op, axes), _plain(axes))


def _transpose(op: UpstreamOp, ranks: Sequence[int]) -> _Loops:
    axes, order = _numbered(ranks[-1]), op.integers("permutation")
    dims = list(range(len(axes)))
    require(sorted(order) == dims, f"expected a permutation of {dims}, got {list(order)}")
    return axes, (_plain([axes[order.index(dim)] for dim in dims]), _plain(axes))


def _named(op: UpstreamOp, ranks: Sequence[int]) -> _Loops:
    row = NAMED[op.name]
    if not row.subscripts:
        axes = _numbered(ranks[-1])
        return axes, tuple(_plain(axes) if rank else () for rank in ranks)
    if "indexing_maps" in op.definition.properties:
        return _mapped(op, list(_matmul_axes(op)))
    words = [word.strip("-") for word in row.subscripts.split()]
    spatial = [letter.lower() for letter in words[0] if letter.isupper()]
    steps = []
    for name in ("strides", "dilations"):
        numbers = op.integers(name) if name in op.properties else (1,) * len(spatial)
        require(len(numbers) == len(spatial), f"expected {len(spatial)} {name}")
        require(all(number > 0 for number in numbers), f"{name} must be positive")
        steps.append(numbers)
    sliding = {
        axis.upper(): Index({axis: stride, WINDOWS[axis]: dilation})
        for axis, stride, dilation in zip(spatial, *steps, strict=True)
    }
    maps = tuple(tuple(Index.of(sliding.get(letter, letter)) for letter in word) for word in words)
    return list(dict.fromkeys(words[-1] + words[1])), maps


_LOOPS = {
    "linalg.generic": _generic,
    "linalg.contract": _contract,
    "linalg.elementwise": _elementwise,
    "linalg.map": _map,
    "linalg.reduce": _reduce,
    "linalg.broadcast": _broadcast,
    "linalg.transpose": _transpose,
}


def _extents(axes: Sequence[str], maps: Maps, shapes: Sequence[Sequence[int]]) -> tuple[int, ...]:
    accesses = []
    for number, (indices, shape) in enumerate(zip(maps, shapes, strict=True)):
        expected = f"expected operand {number} to have rank {len(indices)}"
        require(len(indices) == len(shape), f"{expected}, got {len(shape)}")
        accesses += [(number, dim, indices[dim], size) for dim, size in enumerate(shape)]
    extents: dict[str, int] = {}
    for number, dim, index, size in accesses:
        if (axis := index.variable) is None:
            continue
        known = extents.get(axis, DYNAMIC_INDEX)
        require(
            known == size or DYNAMIC_INDEX in (known, size),
            f"expected dimension {dim} of operand {number} to be {known}, got {size}",
        )
        extents[axis] = max(known, size)
    for axis in axes:
        require(axis in extents, f"no operand's shape gives the extent of loop {axis}")
    for number, dim, index, size in accesses:
        sizes = [size, *(extents[axis] for axis in index.variables)]
        if index.variable is None and DYNAMIC_INDEX not in sizes and 0 not in extents.values():
            low, high = _reach(index, extents)
            require(
                low >= 0 and high < size,
                f"dimension {dim} of operand {number} has size {size}, "
                f"but its subscript {index.format()} runs from {low:.0f} to {high:.0f}",
            )
    return tuple(extents[axis] for axis in axes)


def _reach(index: Index, extents: dict[str, int]) -> Interval:
    """The least and the greatest value. Intervals overstate them once there are divisions."""
    axes = index.variables
    sizes = [extents[axis] for axis in axes]
    bounds = index.interval(lambda axis: Interval(0, extents[axis] - 1))
    if index.is_linear or prod(sizes) > _MOST_POINTS_TRIED or len(axes) > 8:
        return bounds
    try:
        values = index.evaluate(dict(zip(axes, np.indices(sizes, sparse=True), strict=True)))
    except OverflowError:
        return bounds
    return Interval(int(values.min()), int(values.max()))
