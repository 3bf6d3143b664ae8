"""Loop indices of the legacy API, whose compiler traces a loop's body once for all iterations.

The simulator runs every iteration, so an index has a value. It hides that value wherever the
compiler could not know it.
"""

from __future__ import annotations

import operator
from collections.abc import Callable, Hashable, Iterator
from typing import Any, NoReturn

from irc.errors import Error

_Terms = dict[Hashable, int]
_ADVICE = "the legacy API traces the loop once; use nl.static_range, or peel the last iteration"


def _comparison(compare: Callable[[int, int], bool]) -> Callable[[Symbol, Any], bool]:
    return lambda symbol, other: compare(symbol.value, value_of(other))


class Symbol:
    """A sum of multiples of loop indices, and of their quotients and remainders."""

    __slots__ = ("terms", "value")

    def __init__(self, value: int, terms: _Terms) -> None:
        self.value, self.terms = value, terms

    def __repr__(self) -> str:
        return f"a value that depends on a loop's index ({_ADVICE})"

    def __index__(self) -> NoReturn:
        raise Error(f"expected a constant, got {self}")

    def __add__(self, other: Symbol | int) -> Symbol | int:
        if isinstance(other, int):
            return Symbol(self.value + other, self.terms)
        if not isinstance(other, Symbol):
            return NotImplemented
        terms = dict(self.terms)
        for term, factor in other.terms.items():
            terms[term] = terms.get(term, 0) + factor
        return _sum(self.value + other.value, terms)

    def __mul__(self, other: int) -> Symbol | int:
        factor = operator.index(other)
        return _sum(self.value * factor, {term: n * factor for term, n in self.terms.items()})

    def __neg__(self) -> Symbol | int:
        return self * -1

    def __sub__(self, other: Symbol | int) -> Symbol | int:
        return self + -other

    def __rsub__(self, other: int) -> Symbol | int:
        return -self + other

    def __floordiv__(self, other: int) -> Symbol:
        quotient = (frozenset(self.terms.items()), self.value, operator.index(other))
        return Symbol(self.value // other, {quotient: 1})

    def __mod__(self, other: int) -> Symbol | int:
        return self - self // other * other

    __radd__, __rmul__ = __add__, __mul__
    # An `if` on one of these becomes a predicate.
    __lt__, __le__ = _comparison(operator.lt), _comparison(operator.le)
    __gt__, __ge__ = _comparison(operator.gt), _comparison(operator.ge)
    __eq__, __ne__ = _comparison(operator.eq), _comparison(operator.ne)
    __bool__ = __index__


def _sum(value: int, terms: _Terms) -> Symbol | int:
    terms = {term: factor for term, factor in terms.items() if factor}
    return Symbol(value, terms) if terms else value


def value_of(index: Any) -> Any:
    return index.value if type(index) is Symbol else index


def concrete(subscript: Any) -> Any:
    """A subscript in this iteration. A slice may move with a loop, but must keep its length."""
    if type(subscript) is not slice:
        return value_of(subscript)
    start, stop = 0 if subscript.start is None else subscript.start, subscript.stop
    if type(start if stop is None else stop - start) is Symbol:
        raise Error(f"a slice's length cannot depend on a loop's index: {_ADVICE}")
    return slice(value_of(start), value_of(stop), subscript.step)


def traced_range(start: Any, stop: Any = None, step: int = 1) -> Iterator[Symbol]:
    start, stop = (0, start) if stop is None else (start, stop)
    terms: _Terms = {object(): 1}
    return (Symbol(value, terms) for value in range(value_of(start), value_of(stop), step))


def on_constants(function: Callable[..., Any]) -> Callable[..., Any]:
    """`min` or `max`, which must choose one of their arguments while the loop is traced."""

    def choose(*arguments: Any, **keywords: Any) -> Any:
        values = list(arguments[0] if len(arguments) == 1 else arguments)
        if any(type(value) is Symbol for value in values):
            raise Error(f"cannot take `{function.__name__}` of a loop's index: {_ADVICE}")
        return function(values, **keywords)

    return choose
