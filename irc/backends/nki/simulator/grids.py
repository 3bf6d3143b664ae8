"""The legacy API's `nl.arange`: subscripts that are affine in the axes of the view they make."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from irc.backends.nki.simulator.layouts import Shape
from irc.backends.nki.simulator.symbols import value_of
from irc.backends.nki.simulator.tensors import Tensor, integer, sizes
from irc.errors import Error


@dataclass(frozen=True)
class Grid:
    """An array of subscripts. An axis of one element has a step of zero."""

    shape: Shape
    steps: Shape
    first: int = 0

    def __getitem__(self, key: Any) -> Grid:
        given = key if type(key) is tuple else (key,)
        if [index for index in given if index is not None] != [slice(None)] * len(self.shape):
            raise Error("expected `:` for each axis of nl.arange, and `None` for each new one")
        axes = zip(self.shape, self.steps, strict=True)
        shape, steps = zip(*((1, 0) if i is None else next(axes) for i in given), strict=True)
        return Grid(shape, steps, self.first)

    def __add__(self, other: Any) -> Grid:
        if not isinstance(other, Grid):
            return replace(self, first=self.first + integer(value_of(other), "a subscript"))
        pairs = list(zip(self.shape, other.shape, strict=False))
        if len(self.shape) != len(other.shape) or any(1 != a != b != 1 for a, b in pairs):
            raise Error(f"subscripts of the shapes {self.shape} and {other.shape} do not broadcast")
        steps = np.add(self.steps, other.steps).tolist()
        return Grid(tuple(map(max, pairs)), tuple(steps), self.first + other.first)

    def __mul__(self, factor: Any) -> Grid:
        integer(factor, "a subscript's factor")
        return Grid(self.shape, tuple(step * factor for step in self.steps), self.first * factor)

    def __sub__(self, other: Any) -> Grid:
        return self.__add__(other * -1)

    def __rsub__(self, other: Any) -> Grid:
        return (self * -1).__add__(other)

    __radd__, __rmul__ = __add__, __mul__

    def require_within(self, axis: int, extent: int) -> None:
        reaches = [step * (size - 1) for size, step in zip(self.shape, self.steps, strict=True)]
        for end in (min, max):
            if not 0 <= (index := self.first + sum(end(reach, 0) for reach in reaches)) < extent:
                raise Error(f"subscript {index} is outside axis {axis}, of size {extent}")


def arange(size: int) -> Grid:
    return Grid(sizes((size,)), (int(size > 1),))


def positions(tensor: Tensor, subscripts: Sequence[Any]) -> Grid:
    """Where the elements that `subscripts` name are in the tensor's storage."""
    if len(subscripts) != tensor.ndim or any(type(index) is slice for index in subscripts):
        raise Error(
            f"with nl.arange, expected a subscript that is no slice for each axis of {tensor}"
        )
    found = next(index for index in subscripts if isinstance(index, Grid)) * 0 + tensor.offset
    origin = found * 0
    for axis, grid in enumerate(origin + index for index in subscripts):
        grid.require_within(axis, tensor.shape[axis])
        found += grid * tensor.strides[axis]
        is_across = grid.steps == (int(grid.shape[0] > 1), *[0] * (len(grid.steps) - 1))
        if tensor.storage.on_chip and (grid.steps[0] if axis else not is_across):
            raise Error("a tile's first axis, and no other, must step across the partitions")
    if not tensor.storage.on_chip:
        return found
    if found.shape[0] > 1 and found.steps[0] != tensor.strides[0]:
        raise Error("a tile's first axis, and no other, must step across the partitions")
    return replace(found, steps=(tensor.strides[0], *found.steps[1:]))
