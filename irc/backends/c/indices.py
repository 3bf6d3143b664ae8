"""Index expressions and conditions on them, in `int` wherever their ranges allow."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import reduce
from math import inf
from typing import Any, NamedTuple

from xdsl.dialects.builtin import i32, i64

from irc.backends.c.arithmetic import Arithmetic
from irc.backends.c.expressions import (
    FALSE,
    TRUE,
    Expression,
    all_of,
    binary,
    cast,
    integer,
    simple,
    unary,
)
from irc.index import Division, FloorDiv, Index, Interval, Mod

INT, LONG, _WRAPPING = "int", "long long", "unsigned long long"
_LIMB = 2**32


class Span(NamedTuple):
    """The integers from `low` to `high`. Unlike an `Interval`, it is exact up to 64 bits."""

    low: int = -(2**63)
    high: int = 2**63 - 1

    @staticmethod
    def around(spans: Iterable[Span]) -> Span:
        lows, highs = zip(*spans, strict=True)
        return Span(min(lows), max(highs))

    @property
    def reach(self) -> int:
        return max(abs(self.low), abs(self.high))

    @property
    def type(self) -> str:
        return INT if self.reach < 2**31 else LONG


class Indices:
    """`spans` has what is known of each variable. The arithmetic of others wraps at 64 bits.

    A variable is an SSA value, or the `Expression` that is a constant's name in C.
    """

    def __init__(self, arithmetic: Arithmetic, variable: Callable[[Any], Expression]) -> None:
        self._arithmetic, self._variable = arithmetic, variable
        self.spans: dict[Any, Span] = {}

    def span(self, index: Index) -> Span:
        exact = self._exact_span(index)
        return exact if Span.around([exact, Span()]) == Span() else Span()

    def tidy(self, index: Index) -> Index:
        """With no needless division, and the largest steps first."""
        fixed = {v: span.low for v in index.variables if (span := self._of(v)).low == span.high}
        index = _with_round_steps(index.substitute(fixed).simplify(self._interval))
        return Index(dict(sorted(index.terms.items(), key=lambda term: -term[1])), index.constant)

    def value(self, index: Index) -> Expression:
        if index.is_constant:
            return integer((index.constant + 2**63) % 2**64 - 2**63)
        terms = [(self._atom(atom), weight) for atom, weight in index.terms.items()]
        if _is_one_atom(index):
            return terms[0][0]
        reach = self._reach(index)
        is_small = reach < 2**31 and all(abs(weight) < 2**31 for _, weight in terms)
        if is_small and all(atom.type == INT for atom, _ in terms):
            return _sum(terms, index.constant, INT)
        if reach < 2**63 and all(abs(weight) < 2**63 for _, weight in terms):
            return _sum(terms, index.constant, LONG)
        return cast(LONG, _sum(terms, index.constant, _WRAPPING))

    def extreme(self, name: str, indices: Sequence[Index]) -> Expression:
        """The largest for `maxsi`, and the smallest for `minsi`."""
        element = i32 if Span.around(map(self.span, indices)).type == INT else i64
        values = map(self.value, indices)
        return reduce(lambda a, b: self._arithmetic.helper(name, element, a, b), values)

    def holds(self, conditions: Iterable[Index], exactly: bool = False) -> Expression:
        """Whether no condition is negative. Unless it is asked `exactly`, a huge sum wraps."""
        if not exactly:
            conditions = list(conditions)
            if any(map(self.may_wrap, conditions)):
                return all_of(map(self._wrapped_sign, conditions))
        return all_of(map(self._exact_sign, _tightest(conditions)))

    def may_wrap(self, index: Index) -> bool:
        return self._reach(index) >= 2**63 and not _is_one_atom(index)

    def in_limbs(self, condition: Index) -> Index:
        """A sum with the same sign, which adds upper and lower halves apart so as not to wrap."""
        upper: dict[Any, int] = {}
        lower: dict[Any, int] = {}
        for atom, weight in condition.terms.items():
            upper[FloorDiv(Index({atom: 1}), _LIMB)] = lower[Mod(Index({atom: 1}), _LIMB)] = weight
        high, low = divmod(condition.constant, _LIMB)
        return Index(upper, high) + Index({FloorDiv(Index(lower, low), _LIMB): 1})

    @contextmanager
    def given(self, conditions: Iterable[Index]) -> Iterator[None]:
        """Narrows each variable that a condition bounds by itself."""
        before = self.spans
        self.spans = dict(before)
        for condition in conditions:
            varying, bound = condition - condition.constant, condition.constant
            if (variable := varying.variable) is not None:
                low, high = self._of(variable)
                self.spans[variable] = Span(max(low, -bound), high)
            elif (variable := (-varying).variable) is not None:
                low, high = self._of(variable)
                self.spans[variable] = Span(low, min(high, bound))
        yield
        self.spans = before

    def _wrapped_sign(self, condition: Index) -> Expression:
        if not self.may_wrap(condition):
            return self._exact_sign(condition)
        return binary(">=", self.value(condition), integer(0))

    def _exact_sign(self, condition: Index) -> Expression:
        low, high = self._exact_span(condition)
        if low >= 0 or high < 0:
            return TRUE if low >= 0 else FALSE
        larger = Index({atom: weight for atom, weight in condition.terms.items() if weight > 0})
        smaller, slack = larger - condition + condition.constant, condition.constant
        if not larger.terms and self._exact_span(smaller).low == slack:
            relation, sides = "==", (smaller, Index.of(slack))
        elif not smaller.terms:
            relation, sides = ">=", (larger, Index.of(-slack))
        elif not slack and larger.terms:
            relation, sides = "<=", (smaller, larger)
        else:
            relation, sides = "<", (smaller, larger + slack + 1)
        if not any(map(self.may_wrap, sides)):
            return binary(relation, self.value(sides[0]), self.value(sides[1]))
        if sum(map(abs, condition.terms.values())) >= 2**30:
            raise OverflowError("the factors of this condition are too large to check it")
        return binary(">=", self.value(self.in_limbs(condition)), integer(0))

    def _atom(self, atom: Any) -> Expression:
        if not isinstance(atom, Division):
            return atom if isinstance(atom, Expression) else self._variable(atom)
        dividend, divisor, is_mod = self.value(atom.dividend), atom.divisor, isinstance(atom, Mod)
        type = dividend.type if divisor < 2**31 else LONG
        if self.span(atom.dividend).low >= 0:
            return binary("%" if is_mod else "/", dividend, integer(divisor), type)
        if type == LONG:
            dividend = cast(LONG, dividend)
        if divisor.bit_count() > 1:
            name, element = "floor_mod" if is_mod else "floor_div", i32 if type == INT else i64
            return self._arithmetic.helper(name, element, dividend, integer(divisor))
        if is_mod:
            return binary("&", dividend, integer(divisor - 1), type)
        return binary(">>", dividend, integer(divisor.bit_length() - 1), type)

    def _of(self, atom: Any) -> Span:
        if not isinstance(atom, Division):
            return self.spans.get(atom, Span())
        if isinstance(atom, Mod):
            return Span(0, atom.divisor - 1)
        return Span(*(end // atom.divisor for end in self.span(atom.dividend)))

    def _interval(self, variable: Any) -> Interval:
        """Floats are exact only so far."""
        low, high = self._of(variable)
        return Interval(low if abs(low) < 2**40 else -inf, high if abs(high) < 2**40 else inf)

    def _exact_span(self, index: Index) -> Span:
        ends = [sorted(w * end for end in self._of(atom)) for atom, w in index.terms.items()]
        return Span(*(index.constant + sum(end[side] for end in ends) for side in (0, 1)))

    def _reach(self, index: Index) -> int:
        """A bound on every term and partial sum."""
        terms = index.terms.items()
        return abs(index.constant) + sum(abs(w) * self._of(atom).reach for atom, w in terms)


def _is_one_atom(index: Index) -> bool:
    return not index.constant and list(index.terms.values()) == [1]


def _with_round_steps(index: Index) -> Index:
    """`x / 2 * 4088 + x * 4` as `x / 2 * 4096 + x % 2 * 4`, where the remainder is only a mask."""
    for atom, weight in index.terms.items():
        if isinstance(atom, FloorDiv) and atom.divisor.bit_count() == 1:
            step = index.terms.get(atom.dividend.variable, 0)
            whole = weight + step * atom.divisor
            if whole & -whole > weight & -weight:
                parts = Index.of(atom) * atom.divisor + atom.dividend % atom.divisor
                return index + (parts - atom.dividend) * step
    return index


def _tightest(conditions: Iterable[Index]) -> list[Index]:
    """Of those that differ only by a constant, one implies the rest."""
    slacks: dict[Index, int] = {}
    for condition in conditions:
        varying = condition - condition.constant
        slacks[varying] = min(condition.constant, slacks.get(varying, condition.constant))
    return [varying + slack for varying, slack in slacks.items()]


def _sum(terms: Sequence[tuple[Expression, int]], constant: int, type: str) -> Expression:
    """Every product, and the first term, has `type`, which the rest is then promoted to."""

    def number(magnitude: int) -> Expression:
        suffix = {INT: "", LONG: "LL", _WRAPPING: "ULL"}[type]
        return simple(f"{magnitude % 2**64}{suffix}", type)

    parts = [
        (atom if abs(weight) == 1 else binary("*", atom, number(abs(weight)), type), weight < 0)
        for atom, weight in terms
    ]
    if constant:
        last = integer(abs(constant)) if abs(constant) < 2**63 else number(abs(constant))
        parts.append((last, constant < 0))
    (total, is_negative), *rest = sorted(parts, key=lambda part: part[1])
    total = unary("-", cast(type, total)) if is_negative else cast(type, total)
    for part, is_negative in rest:
        total = binary("-" if is_negative else "+", total, part)
    return replace(total, type=type)
