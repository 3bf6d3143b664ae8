"""The syntax of `irc_vta`."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Sequence
from typing import Any

from xdsl.dialects.builtin import IntegerAttr, StringAttr

from irc.dialects.elements import INDEX
from irc.dialects.indexed import IndicesAttr
from irc.dialects.upstream.attributes import integer_list
from irc.dialects.vta import KernelLoop, split_kernel
from irc.errors import suggestion
from irc.index import Index
from irc.syntax.expressions import read_index
from irc.syntax.forms.directives import listed
from irc.syntax.forms.template import Piece, directive
from irc.syntax.literals import name_text
from irc.syntax.reader import Draft, read_value
from irc.syntax.tokens import Cursor
from irc.syntax.writer import Writer


def _read(
    op: Draft, text: Cursor, opener: str, count: int = 1, loops: Sequence[str] = ()
) -> list[Index]:
    """So many expressions in brackets, over values and the names of a kernel's `loops`."""

    def variable(text: Cursor) -> Hashable:
        if text.next.type != "WORD":
            return op.reader.scope.use(text.take("VALUE", "an index expression"), INDEX)
        if (name := text.advance()).value not in loops:
            raise text.source.error(name, f"there is no loop '{name}'{suggestion(name, loops)}")
        return str(name.value)

    first, found = text.next, text.list_in(opener, lambda t: read_index(t, variable))
    if len(found) != count:
        raise text.source.error(first, f"expected {count} in this list, found {len(found)}")
    return found


def _finish(op: Draft, indices: Sequence[Index]) -> None:
    op.properties["expressions"] = IndicesAttr(())
    op.finishers.append(lambda built: built.set_indices(indices))


def _text(out: Writer, *indices: Index) -> str:
    def name(variable: Any) -> str:
        return variable if isinstance(variable, str) else out.use(variable)

    return listed(index.format(name) for index in indices)


@directive("vta_transfer")
class Transfer(Piece):
    """Its argument is `load` or `store`."""

    SHOWS = ("expressions", "memory")

    def read(self, op: Draft, text: Cursor) -> None:
        def host() -> list[Index]:
            op.operands["buffer"] = [read_value(text)]
            return _read(op, text, "[")

        def group(keyword: str, count: int) -> list[Index]:
            text.expect(keyword)
            return _read(op, text, "(", count)

        if self.name == "load":
            offset = host()
            text.expect("to")
            op.properties["memory"] = StringAttr(text.word("inp, wgt or acc"))
            sram = _read(op, text, "[")
        else:
            text.expect("acc")
            sram = _read(op, text, "[")
            text.expect("to")
            offset = host()
        indices = [*offset, *sram, *group("size", 2), *group("stride", 1)]
        if self.name == "load":
            indices += group("pads", 4) if text.at("pads") else [Index()] * 4
        _finish(op, indices)

    def write(self, out: Writer, op: Any) -> str:
        offset, sram, x_size, y_size, x_stride, *pads = op.indices
        host = f"{out.use(op.buffer)}[{_text(out, offset)}]"
        if self.name == "load":
            ends = f"{host} to {name_text(op.memory.data)}[{_text(out, sram)}]"
        else:
            ends = f"acc[{_text(out, sram)}] to {host}"
        padding = f" pads({_text(out, *pads)})" * any(pad != Index() for pad in pads)
        return f"{ends} size({_text(out, x_size, y_size)}) stride({_text(out, x_stride)}){padding}"


@directive("vta_kernel")
class Kernel(Piece):
    SHOWS = ("expressions", "loop_names", "loop_extents", "loop_factors", "hardware_count")

    def read(self, op: Draft, text: Cursor) -> None:
        def loop(text: Cursor) -> tuple[str, int]:
            token = text.take("WORD", "the name of a loop")
            if token.value in (*names, "lane", "row"):
                raise text.source.error(token, f"the name '{token}' is taken")
            names.append(str(token.value))
            text.expect(":")
            return names[-1], text.integer()

        names: list[str] = []
        loops, uops = (
            dict(text.list_in("[", loop) if text.accept(keyword) else [])
            for keyword in ("loops", "uops")
        )
        text.expect("dst")
        addresses = _read(op, text, "[", 1, names)
        for role in ("src", "wgt"):
            if not text.accept(role):
                break
            addresses += _read(op, text, "[", 1, names)
        with text.source.blaming(op.token, f"'{op.name}': "):
            bases, properties = split_kernel(loops, uops, addresses)
        op.properties |= properties
        _finish(op, bases)

    def write(self, out: Writer, op: Any) -> str:
        def loops(keyword: str, given: Iterable[KernelLoop]) -> list[str]:
            text = listed(f"{loop.name}: {loop.extent}" for loop in given)
            return [f"{keyword} [{text}]"] if text else []

        pairs = zip(op.roles, op.addresses, strict=True)
        addresses = [f"{role}[{_text(out, address)}]" for role, address in pairs]
        return " ".join([*loops("loops", op.loops), *loops("uops", op.uop_loops), *addresses])


@directive("vta_config")
class Config(Piece):
    SHOWS = ("config",)

    def read(self, op: Draft, text: Cursor) -> None:
        op.properties["config"] = integer_list(text.list_in("[", Cursor.integer))

    def write(self, out: Writer, op: Any) -> str:
        return "" if op.config is None else f"[{listed(op.sizes)}]"


@directive("vta_immediate")
class Immediate(Piece):
    SHOWS = ("immediate",)

    def read(self, op: Draft, text: Cursor) -> None:
        if text.accept("imm"):
            op.properties["immediate"] = IntegerAttr(text.integer(), 64)

    def write(self, out: Writer, op: Any) -> str:
        return "" if op.immediate is None else f"imm {op.immediate.value.data}"


_TOKEN = " {word source} to {word target} {attributes}"

TEMPLATES = {
    "irc_vta.launch": " <?config {vta_config}?> {region} {attributes}",
    "irc_vta.load": " {vta_transfer load} {attributes} : {type buffer}",
    "irc_vta.store": " {vta_transfer store} {attributes} : {type buffer}",
    "irc_vta.gemm": " {flag reset} {vta_kernel} {attributes}",
    "irc_vta.alu": " {word opcode} {vta_immediate} {vta_kernel} {attributes}",
    "irc_vta.push": _TOKEN,
    "irc_vta.pop": _TOKEN,
}
