"""The syntax of `irc_gpu`."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from lark import Token
from xdsl.ir import BlockArgument

from irc.dialects.elements import INDEX
from irc.dialects.upstream.attributes import integer_list
from irc.syntax.forms.directives import listed
from irc.syntax.forms.template import Piece, directive
from irc.syntax.reader import Argument, Draft, read_value
from irc.syntax.tokens import Cursor
from irc.syntax.writer import Writer


@directive("grid")
class Grid(Piece):
    SHOWS = ("block_counts", "thread_counts")

    def read(self, op: Draft, text: Cursor) -> None:
        def axis(text: Cursor) -> tuple[Token, int]:
            name = read_value(text)
            text.expect(":")
            return name, text.integer()

        arguments = []
        for keyword, key in zip(("blocks", "threads"), self.SHOWS, strict=True):
            text.expect(keyword)
            axes = text.list_in("[", axis)
            op.properties[key] = integer_list(count for _, count in axes)
            arguments += [Argument(name, INDEX) for name, _ in axes]
        op.reader.region(op, text, arguments)

    def write(self, out: Writer, op: Any) -> str:
        def axes(counts: Mapping[BlockArgument, int]) -> str:
            return listed(f"{out.define(axis)}: {count}" for axis, count in counts.items())

        with out.scope():
            header = f"blocks [{axes(op.blocks)}] threads [{axes(op.threads)}]"
            return f"{header} {out.region(op.body)}"


TEMPLATES = {
    "irc_gpu.launch": " {grid} {attributes}",
    "irc_gpu.barrier": " {attributes}",
    "irc_gpu.shuffle": " $value xor {integer bits} {attributes} : {type value result}",
}
