"""What follows from the shape and strides of a view. Strides count elements."""

from __future__ import annotations

from dataclasses import dataclass
from functools import lru_cache
from math import prod

Shape = tuple[int, ...]


@dataclass(frozen=True, slots=True)
class Layout:
    size: int
    axes: tuple[tuple[int, int], ...]
    """Counts and strides, with axes of one element dropped and contiguous neighbours merged."""
    low: int
    high: int
    """The least and the greatest offset of an element."""
    step: int
    """The innermost stride."""
    run: int
    """How many elements lie next to each other."""
    repeats: bool
    """Whether an element comes up more than once."""


@lru_cache(maxsize=4096)
def layout_of(shape: Shape, strides: Shape) -> Layout:
    axes: list[tuple[int, int]] = []
    for count, stride in zip(shape, strides, strict=True):
        if axes and count > 1 and axes[-1][1] == count * stride:
            axes[-1] = (axes[-1][0] * count, stride)
        elif count > 1:
            axes.append((count, stride))
    reaches = [(count - 1) * stride for count, stride in axes]
    count, step = axes[-1] if axes else (1, 1)
    return Layout(
        size=prod(shape),
        axes=tuple(axes),
        low=sum(reach for reach in reaches if reach < 0),
        high=sum(reach for reach in reaches if reach > 0),
        step=abs(step),
        run=count if step == 1 else 1,
        repeats=_repeats(axes),
    )


def _repeats(axes: list[tuple[int, int]]) -> bool:
    reach = 0
    for stride, count in sorted((abs(stride), count) for count, stride in axes):
        if stride <= reach:  # The axes interleave, so only their offsets can tell.
            offsets = {0}
            for each, step in axes:
                offsets = {offset + index * step for offset in offsets for index in range(each)}
            return len(offsets) < prod(each for each, _ in axes)
        reach += (count - 1) * stride
    return False


@lru_cache(maxsize=4096)
def dense_strides(shape: Shape) -> Shape:
    return tuple(prod(shape[axis + 1 :]) for axis in range(len(shape)))


def restride(layout: Layout, shape: Shape) -> Shape | None:
    """The strides that give the same elements in another shape, if there are any."""
    axes, strides = list(layout.axes), []
    left, stride = 1, 1
    for count in reversed(shape):
        if left == 1 and count > 1:
            left, stride = axes.pop()
        if left % count:
            return None
        strides.append(stride)
        left, stride = left // count, stride * count
    return tuple(reversed(strides))
