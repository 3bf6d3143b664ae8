"""Tensors: arguments, constants and computations."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Sequence
from functools import partial
from itertools import count, zip_longest
from typing import Any, NoReturn, SupportsIndex, overload

import numpy as np
from numpy.typing import ArrayLike, DTypeLike
from xdsl.dialects.builtin import i64
from xdsl.ir import Attribute

from irc.dialects.elements import INDEX, dtype_of
from irc.dialects.names import is_loop_name
from irc.errors import Error, note
from irc.frontends.builder.caller import checked_name, here, mistake
from irc.frontends.builder.dtypes import type_named
from irc.frontends.builder.expressions import (
    Bound,
    Expr,
    Literal,
    Value,
    apply,
    checked_size,
    convert,
    expression,
    integer,
)
from irc.frontends.builder.operands import Operand
from irc.wording import counted

Size = int | Expr
Shape = Sequence[SupportsIndex | Expr] | SupportsIndex | Expr


class Tensor(Operand):
    """Subscripts give one element. Operators act on every element, and broadcast as in NumPy."""

    def __init__(self, name: str, shape: tuple[Size, ...], type: Attribute) -> None:
        self.name, self.shape, self.type, self.position = checked_name(name), shape, type, here()

    def __getitem__(self, subscripts: Value | Sequence[Value]) -> Expr:
        given = subscripts if isinstance(subscripts, tuple | list) else [subscripts]
        if len(given) != len(self.shape):
            message = (
                f"'{self.name}' has rank {len(self.shape)}, got {counted(len(given), 'subscript')}"
            )
            raise mistake(message, note(f"'{self.name}' is made here", self.position))
        return Read(self, [integer(subscript, "a subscript") for subscript in given])

    def operate(self, operation: str, *operands: object) -> Any:
        return elementwise(operation, partial(apply, operation), *operands)

    def astype(self, dtype: DTypeLike) -> Tensor:
        type = type_named(dtype)
        return compute(self.shape, lambda *i: convert(self[i], type), "cast")

    def __setitem__(self, subscripts: object, value: object) -> NoReturn:
        raise mistake("a tensor never changes; define a new one with compute")

    def __iter__(self) -> NoReturn:
        raise mistake(f"cannot iterate over {self!r}; use compute or a reduction")

    def __repr__(self) -> str:
        return f"tensor '{self.name}'"


class Placeholder(Tensor):
    pass


class Constant(Tensor):
    def __init__(self, name: str, array: np.ndarray[Any, Any]) -> None:
        super().__init__(name, array.shape, type_named(array.dtype))
        self.array = array


class Computation:
    """One stage, which defines a tensor for each of `values`."""

    _serials = count()

    def __init__(
        self, name: str, shape: tuple[Size, ...], axes: Sequence[Bound], values: Sequence[Expr]
    ) -> None:
        self.name, self.shape, self.axes, self.position = name, shape, axes, here()
        self.serial = next(self._serials)
        """Stages run in the order in which they were written."""
        self.values = [convert(x, i64) if x.type == INDEX else x for x in values]
        for value in values:
            if strays := sorted(value.free - {*axes}, key=lambda axis: axis.name):
                axis = strays[0]
                message = f"'{name}' uses the axis '{axis}' outside its reduction or computation"
                raise Error(message, self.position, [note(f"'{axis}' is made here", axis.position)])


class Computed(Tensor):
    def __init__(self, computation: Computation, number: int) -> None:
        super().__init__(computation.name, computation.shape, computation.values[number].type)
        self.computation, self.number = computation, number


class Read(Expr):
    def __init__(self, tensor: Tensor, subscripts: Sequence[Expr]) -> None:
        super().__init__(tensor.type, subscripts)
        self.tensor, self.is_uniform = tensor, False


def placeholder(shape: Shape, dtype: DTypeLike = "float32", name: str = "input") -> Tensor:
    """A tensor that each call supplies."""
    return Placeholder(name, _checked_shape(shape), type_named(dtype))


def constant(array: ArrayLike, dtype: DTypeLike | None = None, name: str = "constant") -> Tensor:
    """A copy of `array`, which is compiled into the kernel."""
    try:
        return Constant(name, np.array(array, dtype and dtype_of(type_named(dtype))))
    except (TypeError, ValueError, OverflowError) as problem:
        raise mistake(f"expected an array of numbers: {problem}") from None


@overload
def compute(shape: Shape, element: Callable[..., Value], name: str = ...) -> Tensor: ...
@overload
def compute(
    shape: Shape, element: Callable[..., tuple[Value, ...]], name: str = ...
) -> tuple[Tensor, ...]: ...
def compute(
    shape: Shape, element: Callable[..., object], name: str = "compute"
) -> Tensor | tuple[Tensor, ...]:
    """The tensor whose element at `i, j, ...` is `element(i, j, ...)`.

    The stage is called `name`, and its loops after the function's parameters. A function that
    gives a tuple defines that many tensors in one stage.
    """
    sizes = _checked_shape(shape)
    axes = [Bound(axis) for axis in _axis_names(element, len(sizes))]
    given = element(*axes)
    values = [expression(x) for x in (given if isinstance(given, tuple) and given else [given])]
    computation = Computation(checked_name(name), sizes, axes, values)
    tensors = tuple(Computed(computation, number) for number in range(len(values)))
    return tensors if isinstance(given, tuple) else tensors[0]


def elementwise(name: str, function: Callable[..., Expr], *values: object) -> Any:
    """`function` of scalars, or a tensor of it if one of `values` is a tensor."""
    tensor = next((x for x in values if isinstance(x, Tensor)), None)
    if tensor is None:
        return function(*values)
    if any(isinstance(x, Expr) and x.free for x in values):
        raise mistake(f"expected one element, got the whole of {tensor!r}; give it subscripts")
    operands = [constant(x) if isinstance(x, np.ndarray) else x for x in values]

    def element(*i: Expr) -> Expr:
        return function(*(_stretched(x, i) if isinstance(x, Tensor) else x for x in operands))

    return compute(_broadcast([x.shape for x in operands if isinstance(x, Tensor)]), element, name)


def _stretched(tensor: Tensor, point: Sequence[Expr]) -> Expr:
    trailing = zip(point[len(point) - len(tensor.shape) :], tensor.shape, strict=True)
    return tensor[[0 if _is_one(size) else axis for axis, size in trailing]]


def _broadcast(shapes: Sequence[tuple[Size, ...]]) -> list[Size]:
    """Only a literal 1 stretches, and a symbolic size matches only itself."""
    shape: list[Size] = []
    for sizes in zip_longest(*map(reversed, shapes), fillvalue=1):
        distinct = {size for size in sizes if not _is_one(size)}
        if len(distinct) > 1:
            raise mistake(f"cannot broadcast the shapes {' and '.join(map(str, shapes))}")
        shape.insert(0, distinct.pop() if distinct else 1)
    return shape


def _is_one(size: Size) -> bool:
    return isinstance(size, int) and size == 1


def _checked_shape(shape: Shape) -> tuple[Size, ...]:
    sizes = [checked_size(x) for x in (shape if isinstance(shape, tuple | list) else [shape])]
    known = tuple(int(x.value) if isinstance(x, Literal) else x for x in sizes)
    if any(isinstance(size, int) and size < 0 for size in known):
        raise mistake(f"a size cannot be negative, got the shape {known}")
    return known


def _axis_names(element: Callable[..., object], rank: int) -> list[str]:
    """The function's parameters, with `*i` standing for `i0`, `i1` and so on."""
    try:
        signature = inspect.signature(element)
        bound = signature.bind(*range(rank)).arguments
    except (TypeError, ValueError):
        raise mistake(
            f"a shape of rank {rank} needs a function of {counted(rank, 'axis', 'axes')}"
        ) from None
    names: list[str] = []
    for name, taken in bound.items():
        names += [f"{name}{n}" for n in taken] if isinstance(taken, tuple) else [name]
    return [name if is_loop_name(name) else f"i{n}" for n, name in enumerate(names)]
