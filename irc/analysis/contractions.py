"""Recognising sums of products, and convolutions among them, by how their subscripts move."""

from __future__ import annotations

from dataclasses import dataclass

from xdsl.dialects import arith
from xdsl.ir import BlockArgument, SSAValue

from irc.dialects.elements import constant_of
from irc.dialects.functions import is_unordered
from irc.dialects.layout import LayoutOp
from irc.dialects.tensor import ComputeOp, ReadOp, ReduceOp


@dataclass(frozen=True)
class Contraction:
    """A sum, in any order, of products of an operand and constant weights."""

    reduction: ReduceOp
    operand: ReadOp
    weights: ReadOp


@dataclass(frozen=True)
class Window:
    """A dimension of an image whose subscript is `output + tap`, and perhaps a constant."""

    dim: int
    output: BlockArgument
    tap: BlockArgument


@dataclass(frozen=True)
class Convolution:
    """A contraction whose windows move in steps of one, and whose filters see every channel."""

    contraction: Contraction
    windows: tuple[Window, ...]
    batch: dict[int, BlockArgument]
    """The axis along each of the image's other dimensions, but for its channels."""
    channel_dim: int
    channel: BlockArgument
    filter: BlockArgument


def is_constant(tensor: SSAValue) -> bool:
    """Whether `tensor` is a constant, or one that is waiting to be laid out anew."""
    while isinstance(tensor.owner, LayoutOp):
        tensor = tensor.owner.source
    return constant_of(tensor) is not None


def contraction_of(compute: ComputeOp) -> Contraction | None:
    reduction = compute.reduction
    if reduction is None or reduction.combiners != ("addf",) or not is_unordered(reduction):
        return None
    ops, product = list(reduction.body.block.ops), reduction.yielded[0].owner
    factors = [op for op in ops if isinstance(op, ReadOp)]
    if len(ops) != 4 or not isinstance(product, arith.MulfOp):
        return None
    if {read.result for read in factors} != {*product.operands}:
        return None
    factors.sort(key=lambda read: is_constant(read.tensor))
    if [is_constant(read.tensor) for read in factors] != [False, True]:
        return None
    axes = {*compute.axes, *reduction.axes}
    is_plain = factors[1].fallback is None and all(axes >= {*r.variables} for r in factors)
    return Contraction(reduction, *factors) if is_plain else None


def convolution_of(compute: ComputeOp) -> Convolution | None:
    if (contraction := contraction_of(compute)) is None:
        return None
    reduction, image = contraction.reduction, contraction.operand
    windows, batch, channels = [], dict[int, BlockArgument](), dict[int, BlockArgument]()
    for dim, index in enumerate(image.indices):
        outputs = [axis for axis in compute.axes if index.stride(axis) != 0]
        taps = [axis for axis in reduction.axes if index.stride(axis) != 0]
        if outputs and taps and index.terms == {outputs[0]: 1, taps[0]: 1}:
            windows.append(Window(dim, outputs[0], taps[0]))
        elif index.variable is None:
            return None
        else:
            (batch if outputs else channels)[dim] = index.variable
    filters = [axis for axis in compute.axes if axis not in image.variables]
    summed = [*channels.values(), *(window.tap for window in windows)]
    moving = [*batch.values(), *(window.output for window in windows)]
    each_once = len({*summed, *moving}) == len(summed) + len(moving)
    if not each_once or len(channels) != 1 or len(filters) != 1 or {*summed} != {*reduction.axes}:
        return None
    if reduction.size_operands or not {*contraction.weights.variables} <= {*summed, *filters}:
        return None
    return Convolution(contraction, tuple(windows), batch, *channels.popitem(), filters[0])
