"""The syntax of `irc_nki`."""

from __future__ import annotations

from typing import Any

from irc.dialects.upstream.attributes import integer_list
from irc.index import Index
from irc.syntax.forms.directives import listed
from irc.syntax.forms.own import index_text, read_subscript, set_indices
from irc.syntax.forms.template import Piece, directive
from irc.syntax.reader import Draft
from irc.syntax.tokens import Cursor
from irc.syntax.writer import Writer


@directive("strided")
class Strided(Piece):
    SHOWS = ("expressions", "dims", "steps")

    def read(self, op: Draft, text: Cursor) -> None:
        def axis(text: Cursor) -> tuple[Index, int, int]:
            length = read_subscript(op, text)
            text.expect("by")
            step = text.integer()
            text.expect("along")
            return length, step, text.integer()

        start = text.list_in("[", lambda text: read_subscript(op, text))
        text.expect("axes")
        axes = text.list_in("[", axis)
        op.properties["steps"] = integer_list(step for _, step, _ in axes)
        op.properties["dims"] = integer_list(dim for _, _, dim in axes)
        set_indices(op, [*start, *(length for length, _, _ in axes)])

    def write(self, out: Writer, op: Any) -> str:
        axes = (f"{index_text(out, a.length)} by {a.step} along {a.dim}" for a in op.axes)
        return f"[{listed(index_text(out, index) for index in op.start)}] axes [{listed(axes)}]"


_OPERANDS = " $dst, $inputs {attributes} : {type dst}, {types inputs}"

TEMPLATES = {
    "irc_nki.view": " $buffer{strided} {attributes} : {type buffer} to {type result}",
    **{
        f"irc_nki.{name}": _OPERANDS
        for name in ("dma_copy", "matmul", "transpose", "tensor_copy", "memset", "reciprocal")
    },
    **{
        f"irc_nki.{name}": " {word operator}" + _OPERANDS
        for name in ("tensor_tensor", "tensor_reduce", "activation")
    },
    "irc_nki.tensor_scalar": " {word operator} {flag reversed}" + _OPERANDS,
}
