"""Python's operators, for scalar expressions and whole tensors alike."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, NoReturn, Self, TypeVar

from numpy.typing import DTypeLike
from xdsl.ir import Attribute

from irc.frontends.builder.caller import mistake
from irc.frontends.builder.dtypes import name_of

OperandT = TypeVar("OperandT", bound="Operand")


def _unary(operation: str) -> Callable[[OperandT], OperandT]:
    return lambda self: self.operate(operation, self)


def _binary(operation: str) -> Callable[[OperandT, object], OperandT]:
    return lambda self, other: self.operate(operation, self, other)


def _reflected(operation: str) -> Callable[[OperandT, object], OperandT]:
    return lambda self, other: self.operate(operation, other, self)


class Operand:
    """`==` builds a comparison, so operands are told apart with `is`, or in a set or a dict."""

    type: Attribute
    """The type of one element."""

    @property
    def dtype(self) -> str:
        return name_of(self.type)

    def operate(self, operation: str, *operands: object) -> Self:
        """Applies a row of `OPERATIONS` to `operands`, of which this is one."""
        raise NotImplementedError

    def astype(self, dtype: DTypeLike) -> Operand:
        """Converts as NumPy does. A float that does not fit an integer type saturates."""
        raise NotImplementedError

    __add__, __radd__ = _binary("add"), _reflected("add")
    __sub__, __rsub__ = _binary("subtract"), _reflected("subtract")
    __mul__, __rmul__ = _binary("multiply"), _reflected("multiply")
    __truediv__, __rtruediv__ = _binary("divide"), _reflected("divide")
    __floordiv__, __rfloordiv__ = _binary("floor_divide"), _reflected("floor_divide")
    __mod__, __rmod__ = _binary("remainder"), _reflected("remainder")
    __pow__, __rpow__ = _binary("power"), _reflected("power")
    __and__, __rand__ = _binary("and"), _reflected("and")
    __or__, __ror__ = _binary("or"), _reflected("or")
    __xor__, __rxor__ = _binary("xor"), _reflected("xor")
    __lshift__, __rlshift__ = _binary("left_shift"), _reflected("left_shift")
    __rshift__, __rrshift__ = _binary("right_shift"), _reflected("right_shift")
    __lt__, __le__ = _binary("less"), _binary("less_equal")
    __gt__, __ge__ = _binary("greater"), _binary("greater_equal")
    __eq__, __ne__ = _binary("equal"), _binary("not_equal")  # type: ignore[assignment]
    __neg__, __abs__, __invert__ = _unary("negative"), _unary("absolute"), _unary("invert")
    __hash__ = object.__hash__
    __array_ufunc__: Any = None  # Makes NumPy's numbers and arrays defer to these operators.

    def __bool__(self) -> NoReturn:
        raise mistake(
            "Python cannot branch on a value that is computed when the kernel runs; "
            "use where, all, any, maximum or minimum for if, and, or, a < b < c, max or min"
        )

    def __index__(self) -> NoReturn:
        raise mistake("this value is computed when the kernel runs, so it is no Python number")

    __float__ = __index__

    def __array__(self, *_: object, **__: object) -> NoReturn:
        raise mistake("NumPy cannot use this value; to subscript an array, wrap it in constant")
