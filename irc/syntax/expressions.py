"""Affine expressions, to and from text.

The tree is the one that was written, with `a - b` as `a + b * -1`. MLIR simplifies as it parses, so
it must be given the same operations in the same order to print the same map.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Hashable, Iterator

from xdsl.ir.affine import (
    AffineBinaryOpExpr,
    AffineConstantExpr,
    AffineConstraintExpr,
    AffineConstraintKind,
    AffineDimExpr,
    AffineExpr,
    AffineMap,
    AffineSet,
    AffineSymExpr,
)
from xdsl.ir.affine import AffineBinaryOpKind as Kind

from irc.dialects.indexed import Lane, Slot
from irc.dialects.upstream.maps import index_of
from irc.errors import suggestion
from irc.index import Index
from irc.limits import MAX_NESTING
from irc.syntax.tokens import Cursor

Leaf = AffineDimExpr | AffineSymExpr
ReadLeaf = Callable[[Cursor], AffineExpr]

_PRODUCTS = {"*": Kind.Mul, "floordiv": Kind.FloorDiv, "ceildiv": Kind.CeilDiv, "mod": Kind.Mod}
_PRODUCT_NAMES = {kind: name for name, kind in _PRODUCTS.items()}
_ZERO, _MINUS_ONE = AffineConstantExpr(0), AffineConstantExpr(-1)
_LOWEST = -(1 << 63)
"""Its negation is no i64."""
_SUM, _PRODUCT, _OPERAND = range(3)

_Tree = tuple[AffineExpr, int]
"""An expression and its height."""


def read_expression(text: Cursor, leaf: ReadLeaf) -> AffineExpr:
    """`leaf` reads a variable."""
    first = text.next

    def limited(depth: int) -> int:
        if depth > MAX_NESTING:
            message = f"this expression nests deeper than the limit of {MAX_NESTING}"
            raise text.source.error(first, message)
        return depth

    def join(kind: Kind, left: _Tree, right: _Tree) -> _Tree:
        return AffineBinaryOpExpr(kind, left[0], right[0]), limited(max(left[1], right[1]) + 1)

    def operand(text: Cursor, depth: int) -> _Tree:
        if text.ahead(text.at("-")).type == "NUMBER":
            return AffineConstantExpr(text.integer()), 0
        if text.accept("-"):
            inner, height = operand(text, limited(depth + 1))
            return _negated(inner), limited(height + 1)
        if text.at("("):
            group = text.enter("(")
            tree = total(group, limited(depth + 1))
            group.finish()
            return tree
        return leaf(text), 0

    def product(text: Cursor, depth: int) -> _Tree:
        tree = operand(text, depth)
        while text.next.value in _PRODUCTS:
            tree = join(_PRODUCTS[text.advance().value], tree, operand(text, depth))
        return tree

    def total(text: Cursor, depth: int) -> _Tree:
        tree = product(text, depth)
        while text.next.value in ("+", "-"):
            sign = text.advance().value
            term, height = product(text, depth)
            tree = join(Kind.Add, tree, (term if sign == "+" else _negated(term), height))
        return tree

    return total(text, 0)[0]


def read_index(text: Cursor, variable: Callable[[Cursor], Hashable]) -> Index:
    """An index expression over lanes, and over what `variable` reads."""

    def leaf(text: Cursor) -> AffineExpr:
        is_lane = text.next.value in ("lane", "row")
        variables.append(Index.of(Lane(text.advance().value) if is_lane else variable(text)))
        return AffineDimExpr(len(variables) - 1)

    variables: list[Index] = []
    with text.source.blaming(text.next):
        return index_of(read_expression(text, leaf), variables, ())


def read_stored_index(text: Cursor) -> Index:
    def slot(text: Cursor) -> Slot:
        if not re.fullmatch(r"d[0-9]{1,9}", text.next.value):
            raise text.expected("an index expression over d0, d1, ..., lane and row")
        return Slot(int(text.advance()[1:]))

    return read_index(text, slot)


def read_comparison(text: Cursor) -> str:
    """One of `>=`, `<=`, `==`, `<` and `>`, which the lexer gives a character at a time."""
    first = text.next.value
    if text.done or first not in ("<", ">", "=") or (first == "=" and text.ahead(1).value != "="):
        raise text.expected("a comparison")
    text.advance()
    return str(first) + "=" * text.accept("=")


def read_map(text: Cursor) -> AffineMap:
    dims, symbols, leaf = _read_variables(text)
    text.expect("->")
    return AffineMap(dims, symbols, tuple(text.list_in("(", lambda t: read_expression(t, leaf))))


def read_set(text: Cursor) -> AffineSet:
    def constraint(text: Cursor) -> AffineConstraintExpr:
        left, operator = read_expression(text, leaf), text.next
        if (comparison := read_comparison(text)) in ("<", ">"):
            raise text.source.error(operator, f"expected '>=', '<=' or '==', found '{comparison}'")
        right = read_expression(text, leaf)
        left, right = (right, left) if comparison == "<=" else (left, right)
        kind = AffineConstraintKind.eq if comparison == "==" else AffineConstraintKind.ge
        left = left if right == _ZERO else AffineBinaryOpExpr(Kind.Add, left, _negated(right))
        return AffineConstraintExpr(kind, left, _ZERO, canonicalize=False)

    dims, symbols, leaf = _read_variables(text)
    text.expect(":")
    return AffineSet(dims, symbols, tuple(text.list_in("(", constraint)))


def _read_variables(text: Cursor) -> tuple[int, int, ReadLeaf]:
    def name(text: Cursor) -> str:
        token = text.take("WORD", "a name")
        if token.value in names:
            raise text.source.error(token, f"'{token}' is declared twice")
        names.append(token.value)
        return names[-1]

    def leaf(text: Cursor) -> AffineExpr:
        token = text.take("WORD", "an affine expression")
        if token.value not in names:
            raise text.source.error(token, f"'{token}' is not declared{suggestion(token, names)}")
        position = names.index(token.value)
        return AffineDimExpr(position) if position < dims else AffineSymExpr(position - dims)

    names: list[str] = []
    dims = len(text.list_in("(", name))
    return dims, len(text.list_in("[", name)) if text.at("[") else 0, leaf


def _negated(expression: AffineExpr) -> AffineExpr:
    if isinstance(expression, AffineConstantExpr) and expression.value != _LOWEST:
        return AffineConstantExpr(-expression.value)
    return AffineBinaryOpExpr(Kind.Mul, expression, _MINUS_ONE)


def _negation_of(expression: AffineExpr) -> AffineExpr | None:
    """What `_negated` was given, if it made `expression`."""
    match expression:
        case AffineConstantExpr(value=value) if _LOWEST < value < 0:
            return AffineConstantExpr(-value)
        case AffineBinaryOpExpr(kind=Kind.Mul, lhs=inner, rhs=AffineConstantExpr(value=-1)):
            return None if isinstance(inner, AffineConstantExpr) else inner
    return None


def leaves_of(expression: AffineExpr) -> Iterator[Leaf]:
    if isinstance(expression, AffineBinaryOpExpr):
        yield from leaves_of(expression.lhs)
        yield from leaves_of(expression.rhs)
    elif isinstance(expression, Leaf):
        yield expression


def expression_text(
    expression: AffineExpr, name: Callable[[Leaf], str] = str, within: int = _SUM
) -> str:
    if not isinstance(expression, AffineBinaryOpExpr):
        return name(expression) if isinstance(expression, Leaf) else str(expression)
    if (inner := _negation_of(expression)) is not None and isinstance(inner, Leaf):
        return f"-{name(inner)}"
    if expression.kind == Kind.Add:
        subtracted = _negation_of(expression.rhs)
        operator, right, level = "+-"[subtracted is not None], subtracted or expression.rhs, _SUM
    else:
        operator, right, level = _PRODUCT_NAMES[expression.kind], expression.rhs, _PRODUCT
    left = expression_text(expression.lhs, name, _SUM if level == _SUM else _OPERAND)
    text = f"{left} {operator} {expression_text(right, name, level + 1)}"
    return f"({text})" if level < within else text


def map_text(affine_map: AffineMap) -> str:
    results = ", ".join(map(expression_text, affine_map.results))
    return f"affine_map<{_variables_text(affine_map)} -> ({results})>"


def set_text(affine_set: AffineSet) -> str:
    constraints = ", ".join(
        f"{expression_text(c.lhs)} {c.kind.value} {expression_text(c.rhs)}"
        for c in affine_set.constraints
    )
    return f"affine_set<{_variables_text(affine_set)} : ({constraints})>"


def _variables_text(space: AffineMap | AffineSet) -> str:
    dims = ", ".join(f"d{position}" for position in range(space.num_dims))
    symbols = ", ".join(f"s{position}" for position in range(space.num_symbols))
    return f"({dims})[{symbols}]" if symbols else f"({dims})"
