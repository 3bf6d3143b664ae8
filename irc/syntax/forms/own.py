"""The syntax of irc's own dialects."""

from __future__ import annotations

import re
from collections.abc import Sequence
from math import isinf
from typing import Any

from lark import Token
from xdsl.dialects.builtin import DYNAMIC_INDEX, ArrayAttr, IntegerAttr, StringAttr
from xdsl.ir import Block, Region

from irc.dialects.affine import LoopKind
from irc.dialects.elements import INDEX, element_of, is_float, scalar_attribute, shape_of
from irc.dialects.indexed import IndicesAttr, Lane
from irc.dialects.names import is_loop_name
from irc.dialects.upstream.attributes import integer_list
from irc.dialects.upstream.maps import excess_of
from irc.dialects.upstream.shapes import shape_text
from irc.index import Index
from irc.syntax.expressions import read_comparison, read_index
from irc.syntax.forms.directives import assignments_text, carried, listed, read_assignment
from irc.syntax.forms.template import Piece, directive
from irc.syntax.literals import is_number_type, number_text
from irc.syntax.reader import Argument, Draft, read_value
from irc.syntax.scope import without_suffix
from irc.syntax.tokens import Cursor
from irc.syntax.writer import Writer, need

# Index expressions


def read_subscript(op: Draft, text: Cursor) -> Index:
    return read_index(
        text, lambda t: op.reader.scope.use(t.take("VALUE", "an index expression"), INDEX)
    )


def set_indices(op: Draft, indices: Sequence[Index]) -> None:
    op.properties["expressions"] = IndicesAttr(())
    op.finishers.append(lambda built: built.set_indices(indices))


def index_text(out: Writer, index: Index) -> str:
    """The largest steps come first, as an op stores them."""
    ordered = Index(dict(sorted(index.terms.items(), key=lambda term: -term[1])), index.constant)
    return ordered.format(lambda v: str(v) if isinstance(v, Lane) else out.use(v))


@directive("indices")
class Indices(Piece):
    """Index expressions. Outside brackets there is one, and the argument `one` says so."""

    SHOWS = ("expressions",)

    def read(self, op: Draft, text: Cursor) -> None:
        found = (
            [read_subscript(op, text)] if self.name else text.rest(lambda t: read_subscript(op, t))
        )
        set_indices(op, found)

    def write(self, out: Writer, op: Any) -> str:
        return listed(index_text(out, index) for index in op.indices)


@directive("conditions")
class Conditions(Piece):
    """Comparisons, which the op holds as expressions that must not be negative."""

    SHOWS = ("expressions",)

    def read(self, op: Draft, text: Cursor) -> None:
        def condition(text: Cursor) -> list[Index]:
            first, left, comparison = text.next, read_subscript(op, text), read_comparison(text)
            excess = left - read_subscript(op, text)
            meanings = {">=": [excess], ">": [excess - 1], "<=": [-excess], "<": [-excess - 1]}
            found = meanings.get(comparison, [excess, -excess])
            for problem in filter(None, map(excess_of, found)):
                raise text.source.error(first, problem)
            return found

        set_indices(op, [index for found in text.several(condition) for index in found])

    def write(self, out: Writer, op: Any) -> str:
        pending, texts = list(op.indices), []
        need(pending)
        while pending:
            index = pending.pop(0)
            is_equality = pending[:1] == [-index]
            del pending[:is_equality]
            left = Index({atom: weight for atom, weight in index.terms.items() if weight > 0})
            right, comparison = left - index, ">="
            if left.is_constant:
                left, right, comparison = Index(right.terms), Index.of(index.constant), "<="
            comparison = "==" if is_equality else comparison
            texts.append(f"{index_text(out, left)} {comparison} {index_text(out, right)}")
        return listed(texts)


@directive("fallback")
class Fallback(Piece):
    """What a read gives outside its source. The type comes later, so the number waits for it."""

    SHOWS = ("otherwise",)

    def read(self, op: Draft, text: Cursor) -> None:
        def finish(built: Any) -> None:
            type = element_of(built.operands[0].type)
            if number in ("inf", "-inf", "nan") and is_float(type):
                built.properties["otherwise"] = scalar_attribute(float(number), type)
            else:
                built.properties["otherwise"] = op.reader.number(first, last, number, type)

        first, sign = text.next, "-" * text.accept("-")
        last = text.take("WORD" if text.next.type == "WORD" else "NUMBER", "a number")
        number = sign + last.value
        op.finishers.append(finish)

    def write(self, out: Writer, op: Any) -> str:
        if op.fallback is None:
            return ""
        value, type = op.fallback.value.data, op.fallback.type
        need(is_number_type(type))
        return str(value) if isinf(value) else number_text(value, type)


# Loops and axes


def _loop_name(token: Token) -> StringAttr:
    name = re.sub(r"[$.-]", "_", without_suffix(token[1:]))
    return StringAttr(name if is_loop_name(name) else f"i{name}")


@directive("loop")
class Loop(Piece):
    SHOWS = ("expressions", "loop_name", "loop_kind", "lower_count")

    def read(self, op: Draft, text: Cursor) -> None:
        def bounds(before: str, keyword: str) -> list[Index]:
            text.expect(before)
            if text.accept(keyword):
                return text.one("(", lambda t: t.several(lambda t: read_subscript(op, t)))
            return [read_subscript(op, text)]

        name, lower, upper = read_value(text), bounds("=", "max"), bounds("to", "min")
        if not (text.at("{") or text.next.value in list(LoopKind)):
            raise text.expected("a kind such as 'parallel', 'unrolled' or 'vector', or '{'")
        op.properties |= {
            "loop_name": _loop_name(name),
            "loop_kind": StringAttr(LoopKind.SERIAL.value if text.at("{") else text.word()),
            "lower_count": IntegerAttr(len(lower), 64),
        }
        set_indices(op, lower + upper)
        op.reader.region(op, text, [Argument(name, INDEX)])

    def write(self, out: Writer, op: Any) -> str:
        def bounds(indices: Sequence[Index], keyword: str) -> str:
            text = listed(index_text(out, index) for index in indices)
            return text if len(indices) == 1 else f"{keyword}({text})"

        text = f"{bounds(op.lower, 'max')} to {bounds(op.upper, 'min')}"
        text += f" {op.kind.value}" * (op.kind is not LoopKind.SERIAL)
        with out.scope():
            return f"{out.define(op.variable, op.label)} = {text} {out.region(op.body)}"


@directive("else")
class Else(Piece):
    def read(self, op: Draft, text: Cursor) -> None:
        if text.accept("else"):
            op.reader.region(op, text, ())
        else:
            op.regions.append(Region(Block()))

    def write(self, out: Writer, op: Any) -> str:
        return "" if op.otherwise.block.is_empty else f"else {out.region(op.otherwise)}"


def _read_axes(op: Draft, text: Cursor) -> tuple[list[Argument], tuple[int, ...], list[Token]]:
    """The axes, their extents, and the values that give the dynamic ones."""
    values: list[Token] = []

    def axis(text: Cursor) -> tuple[Token, int]:
        name = read_value(text)
        text.expect(":")
        if text.next.type != "VALUE":
            return name, text.integer()
        values.append(text.advance())
        return name, DYNAMIC_INDEX

    axes = text.list_in("[", axis)
    op.properties["axis_names"] = ArrayAttr(_loop_name(name) for name, _ in axes)
    return [Argument(name, INDEX) for name, _ in axes], tuple(n for _, n in axes), values


def _axes_text(out: Writer, op: Any) -> str:
    sizes = [size if isinstance(size, int) else out.use(size) for size in op.shape]
    axes = zip(op.axes, op.names, sizes, strict=True)
    return f"[{listed(f'{out.define(axis, name)}: {size}' for axis, name, size in axes)}]"


@directive("computation")
class Computation(Piece):
    SHOWS = ("axis_names",)

    def read(self, op: Draft, text: Cursor) -> None:
        axes, extents, op.operands["dynamic_sizes"] = _read_axes(op, text)
        text.expect("->")
        first, op.types["outputs"] = text.next, text.several(op.reader.type)
        for type in op.types["outputs"]:
            if shape_of(type) != extents:
                message = (
                    f"expected a result of the axes' shape {shape_text(extents)}, found {type}"
                )
                raise text.source.error(first, message)
        op.reader.region(op, text, axes)

    def write(self, out: Writer, op: Any) -> str:
        with out.scope():
            return f"{_axes_text(out, op)} -> {out.types(op.result_types)} {out.region(op.body)}"


@directive("reduction")
class Reduction(Piece):
    SHOWS = ("axis_names", "axis_extents", "combiner_names")

    def read(self, op: Draft, text: Cursor) -> None:
        def combined(text: Cursor) -> tuple[str, Token]:
            return text.word("a combiner or 'fold'"), text.one("(", read_value)

        arguments, extents, sizes = _read_axes(op, text)
        is_fold = text.accept("fold")
        pairs = text.list_in("(", read_assignment) if is_fold else []
        combiners = [] if is_fold else text.several(combined)
        text.expect("->")
        op.types["outputs"] = op.types["initial"] = types = text.several(op.reader.type)
        op.operands["initial"] = [value for _, value in combiners]
        op.properties["axis_extents"] = integer_list(extents)
        op.properties["combiner_names"] = ArrayAttr(StringAttr(name) for name, _ in combiners)
        op.reader.region(op, text, arguments + (carried(op, pairs, types) if is_fold else []))
        op.operands["inputs"] = [*op.operands["initial"], *sizes]
        op.types["inputs"] = [*types, *[INDEX] * len(sizes)]

    def write(self, out: Writer, op: Any) -> str:
        with out.scope():
            text = _axes_text(out, op)
            if op.combiners:
                pairs = zip(op.combiners, op.initial, strict=True)
                text += f" {listed(f'{name}({out.use(value)})' for name, value in pairs)}"
            else:
                text += f" fold({assignments_text(out, op.running, op.initial)})"
            return f"{text} -> {out.types(op.result_types)} {out.region(op.body)}"


@directive("layout")
class Layout(Piece):
    """`blocks [1: 8]`, then `order [1, 0]` unless the order is the plain one."""

    SHOWS = ("dims", "sizes", "order")

    def read(self, op: Draft, text: Cursor) -> None:
        def block(text: Cursor) -> tuple[int, int]:
            dim = text.integer()
            text.expect(":")
            return dim, text.integer()

        def finish(built: Any) -> None:
            rank = min(len(shape_of(value.type)) for value in (built.source, built.result))
            built.properties.setdefault("order", integer_list(range(rank)))

        text.expect("blocks")
        blocks = text.list_in("[", block)
        op.properties["dims"] = integer_list(dim for dim, _ in blocks)
        op.properties["sizes"] = integer_list(size for _, size in blocks)
        if text.accept("order"):
            op.properties["order"] = integer_list(text.list_in("[", Cursor.integer))
        op.finishers.append(finish)

    def write(self, out: Writer, op: Any) -> str:
        layout = op.layout
        text = f"blocks [{listed(f'{dim}: {size}' for dim, size in layout.blocks)}]"
        return text + f" order [{listed(layout.order)}]" * (
            list(layout.order) != sorted(layout.order)
        )


@directive("patch")
class Patch(Piece):
    SHOWS = ("patch",)

    def read(self, op: Draft, text: Cursor) -> None:
        op.properties["patch"] = integer_list(text.list_in("[", Cursor.integer))

    def write(self, out: Writer, op: Any) -> str:
        return f"[{listed(op.factors)}]"


_CONVERSION = "{attributes} : {type source} to {type result}"
_LAYOUT = " {string stage} $source {layout} " + _CONVERSION
_ELSE = "[{indices}] <?else {fallback}?> {attributes} : "
_RESHAPING = " $source <?sizes($dynamic_sizes)?> " + _CONVERSION
_RESULT = " {attributes} : {type result}"

TEMPLATES = {
    "irc_tensor.compute": " {string stage} {flag packed} {computation} {attributes}",
    "irc_tensor.reduce": " {reduction} {attributes}",
    "irc_tensor.read": " $tensor" + _ELSE + "{type tensor}{infer result element tensor}",
    "irc_tensor.yield": " $values {attributes} <?: {types values}?>",
    "irc_tensor.reshape": _RESHAPING,
    "irc_layout.pack": _LAYOUT,
    "irc_layout.unpack": _LAYOUT,
    "irc_layout.interleave": " $sources by {patch} {attributes} : {type sources} to {type result}",
    "irc_affine.stage": " {string stage} {flag scheduled} {region} {attributes}",
    "irc_affine.for": " {loop} {attributes}",
    "irc_affine.if": " $condition {region} {else} {attributes}{infer condition i1}",
    "irc_affine.index": " {indices one} {attributes}{infer result index}",
    "irc_affine.test": " {conditions} {attributes}{infer result i1}",
    "irc_affine.dim": " $source, {integer dimension} {attributes} : "
    "{type source}{infer result index}",
    "irc_affine.alloc": "<?($dynamic_sizes)?>" + _RESULT,
    "irc_affine.view": _RESHAPING,
    "irc_affine.from_tensor": " $source {attributes} : {type source}{infer result memref source}",
    "irc_affine.to_tensor": " $source {attributes} : {type source}{infer result tensor source}",
    "irc_affine.load": " $buffer" + _ELSE + "{type buffer}{infer result element buffer}",
    "irc_affine.store": " $value, $buffer[{indices}] {attributes} : {type buffer}",
    "irc_affine.accumulate": " {word combiner} $value, $buffer[{indices}] {flag unordered} "
    "{attributes} : {type buffer}",
    "irc_affine.prefetch": " $buffer at {indices one} count {integer count} {attributes} : "
    "{type buffer}",
    "irc_vector.load": " $buffer" + _ELSE + "{type buffer}, {type result}",
    "irc_vector.store": " $value, $buffer[{indices}] {attributes} : {type buffer}, {type value}",
    "irc_vector.index": " {indices one}" + _RESULT,
    "irc_vector.test": " {conditions}" + _RESULT,
    "irc_vector.splat": " $scalar" + _RESULT,
    "irc_vector.map": " {word function}<? {word predicate}?>($arguments)" + _RESULT,
    "irc_vector.fma": " $a, $b, $c {attributes} : {type a b c result}",
    "irc_vector.transpose": " $source" + _RESULT,
    "irc_vector.reduce": " {word combiner} $source {attributes} : "
    "{type source}{infer result element source}",
}
