"""NKI's `tensor_scalar` takes a second operator for free, so two of them may be one."""

from __future__ import annotations

from xdsl.dialects.builtin import f32
from xdsl.ir import SSAValue

from irc.analysis.buffers import root_of
from irc.backends.nki.emitter.scalars import SPELLED_WHERE_USED
from irc.dialects.elements import element_of
from irc.dialects.functions import is_strict
from irc.dialects.nki import TensorScalarOp, ViewOp


def second_step(first: TensorScalarOp) -> TensorScalarOp | None:
    """The next instruction, if it goes on in place with the result and reads no more of it."""
    second = first.next_op
    while isinstance(second, SPELLED_WHERE_USED):
        second = second.next_op
    if not isinstance(second, TensorScalarOp):
        return None
    (data, operand), tile = second.inputs, root_of(*first.written)
    is_in_place = _elements(first.dst) == _elements(data) == _elements(second.dst)
    reads_more = isinstance(operand.owner, ViewOp) and root_of(operand.owner.buffer) is tile
    must_round = element_of(tile.type) != f32 and is_strict(first)
    return second if is_in_place and not reads_more and not must_round else None


def _elements(view: SSAValue) -> object:
    assert isinstance(view.owner, ViewOp)
    return view.owner.buffer, view.owner.start, view.owner.axes
