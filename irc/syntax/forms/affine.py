"""The syntax of upstream's `affine`."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import accumulate
from typing import Any

from lark import Token
from xdsl.dialects import builtin
from xdsl.dialects.builtin import AffineMapAttr, AffineSetAttr, IntegerAttr
from xdsl.ir import SSAValue
from xdsl.ir.affine import AffineConstantExpr, AffineDimExpr, AffineExpr, AffineMap, AffineSymExpr

from irc.dialects.elements import INDEX
from irc.dialects.upstream.affine import REDUCTIONS, arity
from irc.dialects.upstream.attributes import integer_list
from irc.syntax.expressions import Leaf, expression_text, leaves_of, read_expression
from irc.syntax.forms.directives import carried_text, listed, read_arrow, read_carried
from irc.syntax.forms.template import Piece, PropertyPiece, directive
from irc.syntax.reader import Argument, Draft, read_value
from irc.syntax.tokens import Cursor
from irc.syntax.writer import Writer, need
from irc.wording import counted

_YIELD = "affine.yield"
_SIDES = {"lower": "max", "upper": "min"}
_ONE_SYMBOL = AffineMap(0, 1, (AffineSymExpr(0),))


class _InlineMap:
    """Builds a map from expressions over values, such as `%i + symbol(%n)`."""

    def __init__(self) -> None:
        self.results: list[AffineExpr] = []
        self._dims: dict[str, Token] = {}
        self._symbols: dict[str, Token] = {}
        self._seen: dict[str, AffineExpr] = {}

    def read_group(self, text: Cursor, opener: str | None) -> int:
        """Reads a list, or one expression. Within it, a value stays what it is first used as."""
        self._seen = {}
        results = text.list_in(opener, self._expression) if opener else [self._expression(text)]
        self.results += results
        return len(results)

    def _expression(self, text: Cursor) -> AffineExpr:
        return read_expression(text, self._leaf)

    def _leaf(self, text: Cursor) -> AffineExpr:
        is_symbol = text.accept("symbol")
        token = (
            text.one("(", read_value) if is_symbol else text.take("VALUE", "an affine expression")
        )
        if token.value not in self._seen:
            known = self._symbols if is_symbol else self._dims
            known.setdefault(token.value, token)
            position = list(known).index(token.value)
            self._seen[token.value] = (AffineSymExpr if is_symbol else AffineDimExpr)(position)
        return self._seen[token.value]

    def finish(self, op: Draft, name: str) -> None:
        """Files the map under `name`, and adds its operands to the op's `indices`."""
        built = AffineMap(len(self._dims), len(self._symbols), tuple(self.results))
        op.properties[name] = AffineMapAttr(built)
        operands = [*op.operands.get("indices", ()), *self._dims.values(), *self._symbols.values()]
        op.operands["indices"], op.types["indices"] = operands, [INDEX] * len(operands)


def _inline_texts(out: Writer, affine_map: AffineMap, operands: Sequence[SSAValue]) -> list[str]:
    """Each result over the operands' names, provided that this would read back as the same map."""

    def name(leaf: Leaf) -> str:
        if isinstance(leaf, AffineDimExpr):
            return out.use(operands[leaf.position])
        return f"symbol({out.use(operands[affine_map.num_dims + leaf.position])})"

    leaves = dict.fromkeys(leaf for result in affine_map.results for leaf in leaves_of(result))
    for kind, count in (
        (AffineDimExpr, affine_map.num_dims),
        (AffineSymExpr, affine_map.num_symbols),
    ):
        need([leaf.position for leaf in leaves if isinstance(leaf, kind)] == list(range(count)))
    need(len({*operands}) == len(operands))
    return [expression_text(result, name) for result in affine_map.results]


@directive("affine_subscripts")
class Subscripts(Piece):
    SHOWS = ("map",)

    def read(self, op: Draft, text: Cursor) -> None:
        inline = _InlineMap()
        inline.read_group(text, "[")
        inline.finish(op, "map")

    def write(self, out: Writer, op: Any) -> str:
        return f"[{listed(_inline_texts(out, op.get('map').data, op.group('indices')))}]"


@directive("applied")
class Applied(PropertyPiece):
    """A map or a set, and the group of its operands: `#map(%i)[%n]`."""

    def read(self, op: Draft, text: Cursor) -> None:
        first, attribute = text.next, op.reader.attribute(text)
        if not isinstance(attribute, AffineMapAttr | AffineSetAttr):
            raise text.source.error(first, f"expected an affine map or set, found {attribute}")
        dims = text.list_in("(", read_value)
        symbols = text.list_in("[", read_value) if text.at("[") else []
        expected = attribute.data.num_dims, attribute.data.num_symbols
        if (len(dims), len(symbols)) != expected:
            raise text.source.error(
                first,
                f"expected {counted(expected[0], 'dimension')} "
                f"and {counted(expected[1], 'symbol')}, "
                f"found {len(dims)} and {len(symbols)}",
            )
        op.properties[self.name] = attribute
        op.operands[self.names[1]] = dims + symbols
        op.types[self.names[1]] = [INDEX] * sum(expected)

    def write(self, out: Writer, op: Any) -> str:
        attribute, operands = op.get(self.name), op.group(self.names[1])
        dims, symbols = operands[: attribute.data.num_dims], operands[attribute.data.num_dims :]
        return f"{out.attribute(attribute)}({out.uses(dims)})" + f"[{out.uses(symbols)}]" * bool(
            symbols
        )


class _Bound(Applied):
    """A number, a value, or an applied map, after `max` or `min` if it has several results."""

    def __init__(self, side: str) -> None:
        super().__init__(f"{side}BoundMap", side)
        self.side, self.keyword = side, _SIDES[side]

    def read(self, op: Draft, text: Cursor) -> None:
        first, is_marked = text.next, text.accept(self.keyword)
        if text.next.type == "VALUE":
            op.properties[self.name] = AffineMapAttr(_ONE_SYMBOL)
            op.operands[self.side], op.types[self.side] = [text.advance()], [INDEX]
        elif text.next.type == "NUMBER" or text.at("-"):
            constant = AffineConstantExpr(text.integer())
            op.properties[self.name] = AffineMapAttr(AffineMap(0, 0, (constant,)))
        elif text.next.type == "ALIAS" or text.at("affine_map<"):
            super().read(op, text)
            bound = op.properties[self.name]
            if isinstance(bound, AffineMapAttr) and len(bound.data.results) > 1 and not is_marked:
                raise text.source.error(
                    first, f"a bound with several results needs '{self.keyword}'"
                )
        else:
            raise text.expected("a bound: a number, a value or an affine map")

    def write(self, out: Writer, op: Any) -> str:
        bound = op.get(self.name).data
        if bound == _ONE_SYMBOL:
            return out.uses(op.group(self.side))
        if len(bound.results) > 1:
            return f"{self.keyword} {super().write(out, op)}"
        is_number = not op.group(self.side) and isinstance(bound.results[0], AffineConstantExpr)
        return str(bound.results[0]) if is_number else super().write(out, op)


@directive("affine_for")
class For(Piece):
    SHOWS = ("lowerBoundMap", "upperBoundMap", "step")
    lower, upper = _Bound("lower"), _Bound("upper")

    def read(self, op: Draft, text: Cursor) -> None:
        name = read_value(text)
        variable = Argument(name, INDEX, op.reader.location(text) if text.at("loc") else None)
        text.expect("=")
        self.lower.read(op, text)
        text.expect("to")
        self.upper.read(op, text)
        op.properties["step"] = IntegerAttr(text.integer() if text.accept("step") else 1, INDEX)
        op.reader.region(op, text, [variable, *read_carried(op, text, "iter_args")], _YIELD)

    def write(self, out: Writer, op: Any) -> str:
        bounds = f"{self.lower.write(out, op)} to {self.upper.write(out, op)}"
        variable, step = op.regions[0].block.args[0], op.get("step").value.data
        place = out.place(variable) * (variable.location != op.location)
        with out.scope():
            text = f"{out.define(variable)}{place} = {bounds}" + f" step {step}" * (step != 1)
            text += carried_text(out, op, "iter_args")
            return f"{text} {out.region(op.regions[0], terminator=_YIELD)}"


@directive("affine_parallel")
class Parallel(Piece):
    SHOWS = (
        *("lowerBoundsMap", "lowerBoundsGroups", "upperBoundsMap", "upperBoundsGroups"),
        *("steps", "reductions"),
    )

    def read(self, op: Draft, text: Cursor) -> None:
        def reduction(text: Cursor) -> int:
            if text.next.strip('"') not in REDUCTIONS:
                raise text.expected(f"one of {listed(REDUCTIONS)}, in quotes")
            return REDUCTIONS.index(text.string())

        variables = [Argument(name, INDEX) for name in text.list_in("(", read_value)]
        for word, side in (("=", "lower"), ("to", "upper")):
            text.expect(word)
            self._read_bounds(op, text, side)
        steps = text.list_in("(", Cursor.integer) if text.accept("step") else [1] * len(variables)
        kinds = text.list_in("(", reduction) if text.accept("reduce") else []
        op.properties |= {"steps": integer_list(steps), "reductions": integer_list(kinds)}
        op.types["result"] = read_arrow(op, text)
        op.reader.region(op, text, variables, _YIELD)

    def _read_bounds(self, op: Draft, text: Cursor, side: str) -> None:
        inline = _InlineMap()
        sizes = text.list_in(
            "(", lambda t: inline.read_group(t, "(" if t.accept(_SIDES[side]) else None)
        )
        inline.finish(op, f"{side}BoundsMap")
        type = builtin.TensorType(builtin.i32, [len(sizes)])
        groups = builtin.DenseIntOrFPElementsAttr(type, builtin.BytesAttr(builtin.i32.pack(sizes)))
        op.properties[f"{side}BoundsGroups"] = groups

    def write(self, out: Writer, op: Any) -> str:
        split = arity(op.get("lowerBoundsMap"))
        lower = self._bounds_text(out, op, "lower", op.operands[:split])
        upper = self._bounds_text(out, op, "upper", op.operands[split:])
        steps = op.integers("steps")
        with out.scope():
            text = f"({listed(map(out.define, op.regions[0].block.args))}) = ({lower}) to ({upper})"
            text += f" step ({listed(steps)})" * any(step != 1 for step in steps)
            if op.results:
                kinds = listed(f'"{REDUCTIONS[kind]}"' for kind in op.integers("reductions"))
                text += f" reduce ({kinds}) -> ({out.types(op.result_types)})"
            return f"{text} {out.region(op.regions[0], terminator=_YIELD)}"

    def _bounds_text(self, out: Writer, op: Any, side: str, operands: Sequence[SSAValue]) -> str:
        texts = _inline_texts(out, op.get(f"{side}BoundsMap").data, operands)
        sizes = op.integers(f"{side}BoundsGroups")
        groups = (
            texts[end - size : end] for size, end in zip(sizes, accumulate(sizes), strict=True)
        )
        return listed(g[0] if len(g) == 1 else f"{_SIDES[side]}({listed(g)})" for g in groups)


_APPLIED = " {applied map indices} {attributes}{infer result index}"

TEMPLATES = {
    "affine.for": " {affine_for} {attributes}",
    "affine.parallel": " {affine_parallel} {attributes}",
    "affine.if": " {applied condition indices} {arrow} {branches affine.yield} {attributes}",
    "affine.yield": " {attributes} <?$values : {types values}?>",
    "affine.load": " $source{affine_subscripts} {attributes} : "
    "{type source}{infer result element source}",
    "affine.store": " $value, $dest{affine_subscripts} {attributes} : {type dest}",
    **dict.fromkeys(("affine.apply", "affine.min", "affine.max"), _APPLIED),
}
