"""Gives a layer's axes Stream's names, by how its subscripts move.

    B   a batch             OY, OX   an output's row and column     C        summed channels
    K   output channels     FY, FX   a window's row and column      G        groups

Only the weights move along K, and both operands along G.
"""

from __future__ import annotations

from collections.abc import Collection, Iterable, Mapping, Sequence

from xdsl.ir import SSAValue

from irc.dialects.names import fresh_name
from irc.dialects.tensor import ComputeOp, ReadOp

_SIDES = "XYZ"


def windows_of(compute: ComputeOp, read: ReadOp) -> list[tuple[SSAValue, SSAValue]]:
    """The subscripts of the form `stride * output + dilation * tap`, as those two axes."""
    taps = compute.reduction.axes if compute.reduction else ()
    found: list[tuple[SSAValue, SSAValue]] = []
    for index in (index for index in read.indices if index.is_linear):
        outer = [axis for axis in compute.axes if axis in index.terms]
        inner = [axis for axis in taps if axis in index.terms]
        if len(outer) == len(inner) == 1:
            found.append((outer[0], inner[0]))
    return found


def axis_names(
    compute: ComputeOp, image: ReadOp | None, weights: ReadOp | None, inherited: Sequence[str]
) -> dict[SSAValue, str]:
    """`inherited` has the names of the image's dimensions, if a layer produced it."""
    names: dict[SSAValue, str] = {}
    extents = _extents(compute)

    def give(pairs: Iterable[tuple[SSAValue, str]]) -> None:
        for axis, name in pairs:
            if axis not in names and name not in names.values():
                names[axis] = name

    def unnamed(axes: Iterable[SSAValue]) -> list[SSAValue]:
        return [axis for axis in axes if axis not in names]

    reduction = compute.reduction
    in_image = image.variables if image else ()
    in_weights = weights.variables if weights and reduction else ()
    channels = _longest_first([axis for axis in compute.axes if axis in in_weights], extents)
    give((axis, "G" if axis in in_image else "K") for axis in channels)
    # A group times its depth, plus a channel, looks like a window too.
    windows = [w for w in (windows_of(compute, image) if image else ()) if w[0] not in channels]
    for (output, tap), side in zip(reversed(windows), _SIDES, strict=False):
        give([(output, f"O{side}"), (tap, f"F{side}")])
    if image and inherited:
        give(_inherit(compute, image, inherited, channels))
    others = [axis for axis in compute.axes if axis not in channels]
    usual = _usual_names(len(others), bool(channels), bool(windows))
    give(zip(unnamed(others), [name for name in usual if name not in names.values()], strict=False))
    summed = _longest_first(unnamed(reduction.axes if reduction else ()), extents)
    give(zip(summed, (n for n in ("C", "FY", "FX") if n not in names.values()), strict=False))
    for axis in unnamed(extents):
        stem = "K" if axis in channels else "B" if axis in compute.axes else "C"
        names[axis] = fresh_name(stem, [stem, *names.values()])
    return {axis: names[axis] for axis in extents}


def _extents(compute: ComputeOp) -> dict[SSAValue, int]:
    ops = filter(None, (compute, compute.reduction))
    return {axis: n for op in ops for axis, n in zip(op.axes, op.extents, strict=True)}


def _longest_first(axes: Sequence[SSAValue], extents: Mapping[SSAValue, int]) -> list[SSAValue]:
    return sorted(axes, key=lambda axis: -extents[axis])


def _inherit(
    compute: ComputeOp, image: ReadOp, inherited: Sequence[str], channels: Collection[SSAValue]
) -> Iterable[tuple[SSAValue, str]]:
    """An axis that walks along the producer's rows is a row too, whatever the layout."""
    for index, name in zip(image.indices, inherited, strict=True):
        if len(axes := index.variables) != 1 or axes[0] in channels:
            continue
        if axes[0] in compute.axes:
            yield axes[0], "K" if name == "G" else name
        elif name.startswith("O") and axes[0] in _extents(compute):
            yield axes[0], f"F{name[1]}"


def _usual_names(count: int, has_channels: bool, has_windows: bool) -> Sequence[str]:
    """For axes of which only the order is known: as in NCHW, or in a matrix, whose rows are OY."""
    channels = [] if has_channels else ["K"]
    rank = count + has_channels
    if rank >= 4 or has_windows:
        return ["B", *channels, *["OZ", "OY", "OX"][-max(rank - 2, 1) :]]
    return [*["B", "OY"][3 - rank :], *channels]
