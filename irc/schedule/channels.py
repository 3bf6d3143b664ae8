"""Finding a contraction's channels from its access pattern, to block them by a given size."""

from __future__ import annotations

from irc.dialects.tensor import ComputeOp
from irc.schedule.nests import Nest, Operand, nest_of_reduction
from irc.schedule.schedule import Step


def channel_steps(compute: ComputeOp, block: int) -> list[Step]:
    """Nothing for a computation that is packed already, or that has no two operands to multiply."""
    nest = nest_of_reduction(compute)
    if nest is None or compute.packed is not None or len(nest.reads) < 2:
        return []
    images = [read for read in nest.reads if any(len(index.terms) > 1 for index in read.indices)]
    filters = [read for read in nest.reads if read not in images]
    outputs = [a for a in compute.names if _is_channel(a, nest) and _moves(a, filters)]
    if not outputs:
        return []
    if not images:
        return [Step("pack", nest.name, (outputs[-1], block))]
    inputs = [
        axis
        for axis, extent in nest.extents.items()
        if axis not in compute.names and _is_channel(axis, nest) and extent % block == 0
    ]
    return [Step("block", nest.name, (axis, block)) for axis in (*inputs[:1], outputs[-1])]


def _is_channel(axis: str, nest: Nest) -> bool:
    """Whether `axis` is a whole subscript wherever it appears."""
    indices = (index for read in nest.reads for index in read.indices)
    return all(index.variable == axis for index in indices if axis in index.variables)


def _moves(axis: str, operands: list[Operand]) -> bool:
    return any(axis in operand.steps for operand in operands)
