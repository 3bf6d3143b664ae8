"""Scalar expressions: a typed graph in which each node knows the line that made it."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import islice
from typing import Any

from numpy.typing import DTypeLike
from xdsl.dialects.builtin import i1
from xdsl.ir import Attribute

from irc.dialects.elements import INDEX, is_float
from irc.frontends.builder import dtypes
from irc.frontends.builder.caller import checked_name, here, mistake
from irc.frontends.builder.dtypes import OPERATIONS, Number, is_number, name_of, type_named
from irc.frontends.builder.operands import Operand

_SYMBOLS = {
    "arith.addi": "+",
    "arith.subi": "-",
    "arith.muli": "*",
    "arith.floordivsi": "//",
    dtypes.REMAINDER: "%",
}
_MOST_SHOWN = 16


class Expr(Operand):
    """One number, which the kernel computes."""

    def __init__(self, type: Attribute, operands: Sequence[Expr] = ()) -> None:
        self.type, self.operands, self.position = type, tuple(operands), here()
        self.free: frozenset[Bound] = frozenset().union(*(x.free for x in operands))
        """The axes and running values that it uses, less those of its own reduction."""
        self.is_uniform: bool = all(x.is_uniform for x in operands)
        """Whether sizes and scalar arguments alone decide it."""
        self.reduces: bool = any(x.reduces for x in operands)

    @property
    def is_size(self) -> bool:
        return self.is_uniform and self.type == INDEX

    def operate(self, operation: str, *operands: object) -> Any:
        tensor = next((x for x in operands if _is_tensor(x)), None)
        if isinstance(tensor, Operand):
            return tensor.operate(operation, *operands)
        return apply(operation, *operands)

    def astype(self, dtype: DTypeLike) -> Expr:
        return convert(self, type_named(dtype))

    def __repr__(self) -> str:
        return f"<{self.dtype} expression from {self.position}>"


class Literal(Expr):
    def __init__(self, number: object, type: Attribute) -> None:
        super().__init__(type)
        self.value = dtypes.fitted(number, type)

    def __repr__(self) -> str:
        return str(self.value)


class Variable(Expr):
    def __init__(self, name: str, type: Attribute) -> None:
        super().__init__(type)
        self.name = checked_name(name)

    def __repr__(self) -> str:
        return self.name


class Parameter(Variable):
    """A size or a scalar that each call supplies."""


class Bound(Variable):
    """A variable that a computation or a reduction gives its values."""

    def __init__(self, name: str, type: Attribute = INDEX) -> None:
        super().__init__(name, type)
        self.free, self.is_uniform = frozenset([self]), False


class Apply(Expr):
    """A scalar op."""

    def __init__(
        self, op: str, operands: Sequence[Expr], type: Attribute, predicate: str | None = None
    ) -> None:
        super().__init__(type, operands)
        self.op, self.predicate = op, predicate

    def __repr__(self) -> str:
        """A short sum or product, such as a size, is written out."""
        nodes = islice(post_order([self], lambda _: False), _MOST_SHOWN + 1)
        if self.op not in _SYMBOLS or len(list(nodes)) > _MOST_SHOWN:
            return super().__repr__()
        parts = (f"({x})" if isinstance(x, Apply) else str(x) for x in self.operands)
        return f" {_SYMBOLS[self.op]} ".join(parts)


def size(name: str = "size") -> Expr:
    """An integer that each call supplies: as a placeholder's dimension, or as an argument."""
    return Parameter(name, INDEX)


def scalar(dtype: DTypeLike = "float32", name: str = "scalar") -> Expr:
    """A number that each call supplies as an argument."""
    return Parameter(name, type_named(dtype))


def expression(value: object, type: Attribute | None = None) -> Expr:
    """`value` as an expression. A Python number takes `type`, and so does a size among floats."""
    if isinstance(value, Expr):
        return convert(value, type) if value.is_size and type and is_float(type) else value
    if is_number(value):
        return Literal(value, type or dtypes.default_type(value))
    if _is_tensor(value):
        raise mistake(f"expected one element, got the whole of {value!r}; give it subscripts")
    raise mistake(f"expected an expression or a number, got {value.__class__.__name__}")


def of_one_type(operation: str, values: Sequence[object]) -> list[Expr]:
    """Nothing is promoted: a silent conversion would cost precision or speed."""
    typed = sorted((x for x in values if isinstance(x, Expr)), key=lambda x: x.is_size)
    type = typed[0].type if typed else dtypes.default_type(*values)
    operands = [expression(value, type) for value in values]
    if any(x.type != type for x in operands):
        got = " and ".join(x.dtype for x in operands)
        raise mistake(f"'{operation}' needs one type, got {got}; convert one with astype")
    return operands


def apply(operation: str, *values: object) -> Expr:
    operands, meaning = of_one_type(operation, values), OPERATIONS[operation]
    type, last = operands[0].type, operands[-1]
    if (spelling := meaning.on(type)) is None:
        raise mistake(f"'{operation}' is not defined on {name_of(type)}; {meaning.advice}")
    if operation in ("floor_divide", "remainder") and isinstance(last, Literal) and not last.value:
        raise mistake("division by zero")
    if operation == "power" and isinstance(last, Literal) and last.value == 2:
        return apply("multiply", operands[0], operands[0])
    if operation == "invert":
        operands.append(Literal(1 if type == i1 else -1, type))
    elif operation == "negative" and not is_float(type):
        operands.insert(0, Literal(0, type))
    op, _, predicate = spelling.partition(" ")
    return Apply(op, operands, i1 if predicate else type, predicate or None)


def convert(value: Expr, type: Attribute) -> Expr:
    if type == i1 and value.type != i1:
        return apply("not_equal", value, 0)
    for op, result in dtypes.conversions(value.type, type):
        value = Apply(op, [value], result)
    return value


def condition(value: object) -> Expr:
    if (found := expression(value)).type != i1:
        raise mistake(f"expected a condition, got {found.dtype}; compare it with something")
    return found


def integer(value: object, role: str) -> Expr:
    """A subscript or a size. Integers of every width will do."""
    if not isinstance(value, Expr) and not is_number(value):
        raise mistake(f"{role} is an integer, got {value.__class__.__name__}")
    if is_float((found := expression(value)).type) or found.type == i1:
        raise mistake(f"{role} is an integer, got {found.dtype}")
    return convert(found, INDEX)


def checked_size(value: object) -> Expr:
    if not (found := integer(value, "a size")).is_uniform:
        raise mistake("a size cannot depend on an axis or an element; mask with where instead")
    return found


def post_order(roots: Iterable[Expr], is_leaf: Callable[[Expr], bool]) -> Iterator[Expr]:
    """Each node once, after its operands. It does not recurse, so a long chain is no problem."""
    seen: set[Expr] = set()
    stack = [(root, False) for root in reversed(list(roots))]
    while stack:
        node, is_expanded = stack.pop()
        if is_expanded:
            yield node
        elif node not in seen:
            seen.add(node)
            stack.append((node, True))
            if not is_leaf(node):
                stack += [(operand, False) for operand in reversed(node.operands)]


def _is_tensor(value: object) -> bool:
    return isinstance(value, Operand) and not isinstance(value, Expr)


Value = Expr | Number
