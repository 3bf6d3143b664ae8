"""The buffers that a function's caller provides, as opposed to its temporaries."""

from __future__ import annotations

from xdsl.dialects import arith
from xdsl.dialects.func import FuncOp
from xdsl.ir import SSAValue

from irc.analysis.buffers import is_buffer, root_of
from irc.arrays import Array
from irc.dialects.building import ops_of
from irc.dialects.elements import array_of


def slots_of(function: FuncOp) -> tuple[dict[SSAValue, int], list[Array]]:
    """Numbers the arguments, then the results, then the constants, which it gives too.

    A result stands under its root buffer. One that is a scalar takes a number but has no entry.
    """
    returned, arguments = function.get_return_op(), function.body.block.args
    results = returned.operands if returned else ()
    slots: dict[SSAValue, int] = {value: value.index for value in arguments}
    for slot, value in enumerate(results, len(arguments)):
        if is_buffer(value):
            slots[root_of(value)] = slot
    constants = [op for op in ops_of(function, arith.ConstantOp) if is_buffer(op.result)]
    for slot, op in enumerate(constants, len(arguments) + len(results)):
        slots[op.result] = slot
    return slots, [array_of(op.value) for op in constants]
