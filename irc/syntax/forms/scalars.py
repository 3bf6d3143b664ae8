"""The syntax of `arith` and `math`, and of undefined values."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from xdsl.dialects.builtin import IntegerAttr, i1

from irc.dialects.scalars import PREDICATES
from irc.dialects.upstream.attributes import VerbatimAttr
from irc.dialects.upstream.scalars import CASTS, CLASSIFIERS, Arith, Math
from irc.syntax.attribute_reader import FLAGS
from irc.syntax.forms.template import Piece, PropertyPiece, directive
from irc.syntax.reader import Draft
from irc.syntax.registry import shape_of_op
from irc.syntax.tokens import Cursor
from irc.syntax.writer import Writer, need

_ROUNDINGS = ("to_nearest_even", "downward", "upward", "toward_zero", "to_nearest_away")
_POISON = VerbatimAttr("#ub.poison")


@directive("constant")
class Constant(Piece):
    SHOWS = ("value",)

    def read(self, op: Draft, text: Cursor) -> None:
        op.properties["value"], type = op.reader.constant(text)
        op.types["result"] = [type]

    def write(self, out: Writer, op: Any) -> str:
        return out.attribute(op.properties["value"])


@directive("flags")
class Flags(PropertyPiece):
    """A property and its keyword: `fastmath<fast>`. A property's `none` is not written."""

    def read(self, op: Draft, text: Cursor) -> None:
        if text.at(f"{self.names[1]}<"):
            op.properties[self.name] = op.reader.flags(text)

    def write(self, out: Writer, op: Any) -> str:
        flags = op.get_attr_or_prop(self.name)
        need(flags is None or isinstance(flags, FLAGS[f"{self.names[1]}<"][0]))
        if flags is None or (not flags.data and self.name in op.properties):
            return ""
        return out.attribute(flags).removeprefix("#arith.")


@directive("choice")
class Choice(PropertyPiece):
    """A comparison's predicate or a rounding mode, and the width of the integer that holds it."""

    def cases(self, name: str) -> Sequence[str]:
        return PREDICATES.get(name, _ROUNDINGS)

    def starts(self, text: Cursor) -> bool:
        return text.next.type == "WORD"

    def read(self, op: Draft, text: Cursor) -> None:
        cases = self.cases(op.name)
        if text.next.strip('"') not in cases:
            raise text.expected(f"one of {', '.join(cases)}")
        op.properties[self.name] = IntegerAttr(cases.index(text.word()), int(self.names[1]))

    def write(self, out: Writer, op: Any) -> str:
        if (case := op.get_attr_or_prop(self.name)) is None:
            return ""
        need(isinstance(case, IntegerAttr) and 0 <= case.value.data < len(self.cases(op.name)))
        return str(self.cases(op.name)[case.value.data])


@directive("select_types")
class SelectTypes(Piece):
    """The result's type, after the condition's unless that is i1."""

    def read(self, op: Draft, text: Cursor) -> None:
        *condition, type = text.several(op.reader.type)
        op.types |= {"cond": condition or [i1], "lhs": [type], "rhs": [type], "result": [type]}

    def write(self, out: Writer, op: Any) -> str:
        condition, type = op.operand_types[:2]
        return out.types([type] if condition == i1 else [condition, type])


@directive("poison")
class Poison(Piece):
    SHOWS = ("value",)

    def read(self, op: Draft, text: Cursor) -> None:
        op.properties["value"] = _POISON

    def write(self, out: Writer, op: Any) -> str:
        need(op.properties.get("value", _POISON) == _POISON)
        return ""


_MODIFIERS = {
    "isExact": "{flag isExact exact}",
    "roundingmode": "<?{choice roundingmode 32}?>",
    "fastmath": "{flags fastmath fastmath}",
    "overflowFlags": "{flags overflowFlags overflow}",
}
_TYPES = {
    **dict.fromkeys(CASTS, "{type input} to {type result}"),
    **dict.fromkeys(PREDICATES, "{type lhs rhs}{infer result mask lhs}"),
    **dict.fromkeys(CLASSIFIERS, "{type operand}{infer result mask operand}"),
    "arith.select": "{select_types}",
    "arith.addui_extended": "{type lhs rhs sum}, {type overflow}",
    "math.fpowi": "{type lhs result}, {type rhs}",
}


def _template(op: Any) -> str:
    """Operands, modifiers and then types, where one type serves all unless `_TYPES` has more."""
    shape = shape_of_op(op)
    operands = ["{choice predicate 64}"] * (op.name in PREDICATES)
    operands += [f"${field.name}" for field in shape.operands]
    head = "$value to [$min, $max]" if op.name == "math.clampf" else ", ".join(operands)
    modifiers = " ".join(text for name, text in _MODIFIERS.items() if name in shape.inherent)
    names = " ".join(field.name for field in shape.operands + shape.results)
    return f" {head} {modifiers} {{attributes}} : {_TYPES.get(op.name, f'{{type {names}}}')}"


TEMPLATES = {
    **{op.name: _template(op) for op in (*Arith.operations, *Math.operations)},
    "arith.constant": " {attributes} {constant}",
    "llvm.mlir.undef": " {attributes} : {type result}",
    "llvm.mlir.poison": " {attributes} : {type result}",
    "ub.poison": " {attributes}{poison} : {type result}",
}
