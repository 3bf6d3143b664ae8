"""Reducing axes, and reductions with a known combiner or with the user's own."""

from __future__ import annotations

import builtins
import functools
import inspect
import operator
from collections.abc import Callable, Sequence
from typing import Any, SupportsIndex, overload

from irc.dialects.names import is_loop_name
from irc.dialects.scalars import COMBINERS
from irc.frontends.builder.caller import here, mistake
from irc.frontends.builder.expressions import (
    Apply,
    Bound,
    Expr,
    Literal,
    Value,
    checked_size,
    condition,
    expression,
)
from irc.frontends.builder.functions import highest, lowest, maximum, minimum
from irc.wording import counted

_Limit = SupportsIndex | Expr


class ReduceAxis(Bound):
    """An axis that a reduction runs over, from `start` to just under `stop`."""

    def __init__(self, name: str, start: Expr, stop: Expr) -> None:
        super().__init__(name)
        self.start, self.extent = start, stop - start


Axes = ReduceAxis | Sequence[ReduceAxis]


def reduce_axis(extent: _Limit | tuple[_Limit, _Limit], name: str = "k") -> ReduceAxis:
    """An axis of `extent` points from 0, or over a pair `(start, stop)`. Its loop has its name."""
    pair = extent if isinstance(extent, tuple) and len(extent) == 2 else (0, extent)
    start, stop = map(checked_size, pair)
    if isinstance(start, Literal) and isinstance(stop, Literal) and stop.value < start.value:
        raise mistake(f"an axis cannot run from {start.value} down to {stop.value}")
    if not isinstance(name, str) or not is_loop_name(name):
        raise mistake(f"an axis is named like an ASCII identifier, got {name!r}")
    return ReduceAxis(name, start, stop)


class Reduction:
    """At each point of `axes`, `running` becomes `steps`.

    If each step is a known combiner of its running value and a term, the order is free. Otherwise
    it is a fold, with no `combiners`, whose terms are the steps.
    """

    def __init__(
        self,
        axes: Sequence[ReduceAxis],
        initial: Sequence[Expr],
        running: Sequence[Bound],
        steps: Sequence[Expr],
    ) -> None:
        self.axes, self.initial, self.running, self.position = axes, initial, running, here()
        known = [_combined(step, own, running) for step, own in zip(steps, running, strict=True)]
        pairs = [pair for pair in known if pair] if builtins.all(known) else []
        self.combiners = [combiner for combiner, _ in pairs]
        self.terms = [term for _, term in pairs] or steps


class Reduced(Expr):
    """One result of a reduction. Its operands are the initial values."""

    def __init__(self, reduction: Reduction, number: int) -> None:
        super().__init__(reduction.initial[number].type, reduction.initial)
        self.reduction, self.number = reduction, number
        used = frozenset[Bound]().union(*(term.free for term in reduction.terms))
        self.free |= used - {*reduction.axes, *reduction.running}
        self.is_uniform, self.reduces = False, True


class Reducer:
    """A kind of reduction, such as `Reducer(lambda total, x: total * x, 1)`.

    Args:
        combine: takes the value so far and the next element, and gives the new value so far.
        identity: the value of an empty reduction, or a function from the elements' type to it.

    To carry several values, as an argmax does, use tuples for all of these and for the elements.
    """

    def __init__(self, combine: Callable[[Any, Any], object], identity: object) -> None:
        try:
            inspect.signature(combine).bind("so far", "next")
        except (TypeError, ValueError):
            raise mistake("a combiner is a function of the value so far and the next") from None
        self._combine, self._identity = combine, identity

    @overload
    def __call__(self, element: Value, axis: Axes, initial: Value | None = ...) -> Expr: ...
    @overload
    def __call__(
        self, element: tuple[Value, ...], axis: Axes, initial: tuple[Value, ...] | None = ...
    ) -> tuple[Expr, ...]: ...
    def __call__(self, element: object, axis: Axes, initial: object = None) -> Any:
        """Combines `element` over one axis or several, starting at `initial` or the identity."""
        axes, is_tuple = _checked_axes(axis), isinstance(element, tuple)
        elements = tuple(map(expression, _parts(element)))
        if initial is None:
            identity = self._identity
            initial = identity(*(x.dtype for x in elements)) if callable(identity) else identity
        starts = _like(elements, initial, "the initial value")
        running = tuple(Bound("running", x.type) for x in elements)
        given = self._combine(*((running, elements) if is_tuple else (running[0], elements[0])))
        steps = _like(elements, given, "the combiner's result")
        if builtins.any(x.reduces for x in (*starts, *steps)):
            raise mistake("reductions do not nest; give the inner one a compute of its own")
        reduction = Reduction(axes, starts, running, steps)
        results = tuple(Reduced(reduction, number) for number in range(len(elements)))
        return results if is_tuple else results[0]


sum = Reducer(operator.add, 0)
product = Reducer(operator.mul, 1)
max = Reducer(maximum, lowest)
min = Reducer(minimum, highest)


def all(*conditions: Value, axis: Axes | None = None) -> Expr:
    """Whether every condition holds, at every point of `axis` if that is given.

    As with Python's `and`, a condition may read out of bounds where an earlier one is false.
    """
    return _connect(operator.and_, True, conditions, axis)


def any(*conditions: Value, axis: Axes | None = None) -> Expr:
    """Whether some condition holds, at some point of `axis` if that is given.

    As with Python's `or`, a condition may read out of bounds where an earlier one is true.
    """
    return _connect(operator.or_, False, conditions, axis)


def _connect(
    join: Callable[[Expr, Expr], Expr], empty: bool, parts: Sequence[Value], axis: Axes | None
) -> Expr:
    joined = functools.reduce(join, map(condition, parts or [empty]))
    return joined if axis is None else Reducer(join, empty)(joined, axis)


def _checked_axes(axis: object) -> list[ReduceAxis]:
    given = axis if isinstance(axis, tuple | list) else [axis]
    axes = [x for x in given if isinstance(x, ReduceAxis)]
    if not axes or len(axes) < len(given):
        raise mistake(f"a reduction runs over axes from reduce_axis, got {axis!r}")
    if len({*axes}) < len(axes):
        raise mistake(f"a reduction runs over each axis once, got {axes}")
    return axes


def _parts(value: object) -> tuple[object, ...]:
    return value if isinstance(value, tuple) and value else (value,)


def _like(elements: Sequence[Expr], value: object, role: str) -> list[Expr]:
    """`value` as expressions with the types of `elements`."""
    parts, expected = _parts(value), ", ".join(x.dtype for x in elements)
    if len(parts) != len(elements):
        raise mistake(f"expected ({expected}) as {role}, got {counted(len(parts), 'value')}")
    found = [expression(part, x.type) for part, x in zip(parts, elements, strict=True)]
    if (got := ", ".join(x.dtype for x in found)) != expected:
        raise mistake(f"expected ({expected}) as {role}, got ({got})")
    return found


def _combined(step: Expr, own: Bound, running: Sequence[Bound]) -> tuple[str, Expr] | None:
    """The combiner and the term, if `step` combines `own` with something that is not running."""
    if not isinstance(step, Apply) or (name := step.op.removeprefix("arith.")) not in COMBINERS:
        return None
    terms = [operand for operand in step.operands if operand is not own]
    return (name, terms[0]) if len(terms) == 1 and terms[0].free.isdisjoint(running) else None
