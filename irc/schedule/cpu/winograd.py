"""A convolution in Winograd's form, as the cost model sees it."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace
from math import ceil

from irc.analysis.contractions import convolution_of
from irc.dialects.tensor import ComputeOp
from irc.index import Index
from irc.schedule.nests import Nest, Operand
from irc.transforms.cook_toom import CookToom
from irc.transforms.winograd import obstacle_to_winograd, point_axis

_SIZES = (2, 4)
"""Tiles of 6 round so much more that a deep network would pass the tolerance of `--check`."""


@dataclass(frozen=True)
class WinogradForm:
    """`products` reads and writes transformed tiles, which each task makes and consumes."""

    size: int
    products: Nest
    channel: str
    filter: str


def winograd_forms(compute: ComputeOp, direct: Nest) -> Iterator[WinogradForm]:
    if obstacle_to_winograd(compute) or (found := convolution_of(compute)) is None:
        return
    point, names = point_axis(compute, found), compute.names
    channel = found.contraction.reduction.names[found.channel.index]
    filter, batch = names[found.filter.index], [names[a.index] for a in found.batch.values()]
    tiled = [names[window.output.index] for window in found.windows]
    for size in _SIZES:
        extents = {axis: direct.extents[axis] for axis in batch}
        extents |= {axis: ceil(direct.extents[axis] / size) for axis in tiled}
        extents |= {point: CookToom(size).inputs ** 2}
        extents |= {axis: direct.extents[axis] for axis in (filter, channel)}

        def operand(*axes: str, extents: dict[str, int] = extents) -> Operand:
            shape = tuple(extents[axis] for axis in axes)
            return Operand(shape, direct.item_bytes, tuple(map(Index.of, axes)), aligned=True)

        tiles, sums = (operand(*batch, *tiled, point, last) for last in (channel, filter))
        products = replace(
            direct,
            extents=extents,
            reads=(tiles.as_copy(), replace(operand(point, channel, filter), constant=True)),
            writes=(sums.as_copy(),),
            whole=frozenset([point]),
        )
        if products.reducing:
            yield WinogradForm(size, products, channel, filter)
