"""Index expressions and conditions on them, in LLVM."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from functools import reduce
from typing import Any

from irc.analysis.loops import interval_of
from irc.backends.cpu.emitter.llvm import I1, I64, Function, Type, Value, literal, literals
from irc.dialects.indexed import Lane
from irc.index import Division, Index, Interval, Mod


class Indices:
    """Evaluates expressions. `known` has the variables of unrolled loops, in the present copy."""

    def __init__(self, function: Function, values: Mapping[Any, Any]) -> None:
        self.f, self.values = function, values
        self.known: dict[Any, Index] = {}
        self._computed: dict[object, Value] = {}

    def fixed(self, index: Index) -> Index:
        """`index` in the present copy of the unrolled loops."""
        return index.substitute(self.known) if self.known else index

    def scalar(self, index: Index) -> Value:
        """The value of an expression that is fixed and has no lanes."""
        if index.is_constant:
            return literal(I64, index.constant)
        # An op in an unrolled loop has a new value in each copy, so the key holds the values.
        key = (self.f.block, index, *(self.values[variable] for variable in index.variables))
        if key not in self._computed:
            self._computed[key] = self._compute(index)
        return self._computed[key]

    def product(self, factors: Iterable[Index]) -> Value:
        return reduce(lambda a, b: self.f.binary("mul", a, b), map(self.scalar, factors))

    def vector(self, lanes: Sequence[Index]) -> Value:
        """A vector with the value of each expression."""
        steps = [lane - lanes[0] for lane in lanes]
        if not all(step.is_constant for step in steps):
            return self.f.gather([self.scalar(lane) for lane in lanes])
        first = self.f.splat(self.scalar(lanes[0]), len(lanes))
        return self.f.binary("add", first, literals("i64", [step.constant for step in steps]))

    def holds(self, conditions: Iterable[Index]) -> Value | bool:
        """Whether no condition is negative. It is a `bool` if that is known now."""
        undecided = []
        for condition in conditions:
            low, high = condition.interval(interval_of)
            if high < 0:
                return False
            if low < 0:
                undecided.append(self.f.compare("icmp sge", self.scalar(condition), 0))
        return self._all(undecided)

    def holds_exactly(self, conditions: Iterable[Index]) -> Value | bool:
        """`holds`, with sums that are too wide to wrap."""
        f, outcomes = self.f, []
        for condition in conditions:
            total = literal(Type("i128"), condition.constant)
            for atom, weight in condition.terms.items():
                term = f.cast("sext", self.scalar(Index({atom: 1})), "i128")
                total = f.binary("add", total, f.binary("mul", term, weight))
            outcomes.append(f.compare("icmp sge", total, 0))
        return self._all(outcomes)

    def mask(self, conditions: Iterable[Index], lanes: range) -> Value | bool:
        """`holds` for each of `lanes`. It is a `bool` if all lanes are known to agree."""
        uniform, masks = [], []
        for condition in conditions:
            if Lane.LANE not in condition.variables:
                uniform.append(condition)
            elif condition.interval(lambda v: _range_of(v, lanes)).low < 0:
                each = [condition.substitute({Lane.LANE: lane}) for lane in lanes]
                masks.append(self.f.compare("icmp sge", self.vector(each), 0))
        if (common := self.holds(uniform)) is False:
            return False
        return self._all(masks if common is True else [*masks, self.f.splat(common, len(lanes))])

    def _all(self, conditions: Sequence[Value]) -> Value | bool:
        return reduce(lambda a, b: self.f.binary("and", a, b), conditions) if conditions else True

    def _compute(self, index: Index) -> Value:
        f = self.f
        if index.constant:
            return f.binary("add", self.scalar(index - index.constant), index.constant)
        terms = []
        for atom, weight in index.terms.items():
            value = self._divide(atom) if isinstance(atom, Division) else self.values[atom]
            terms.append(value if weight == 1 else f.binary("mul", value, weight))
        return reduce(lambda a, b: f.binary("add", a, b), terms)

    def _divide(self, division: Division) -> Value:
        f, dividend, divisor = self.f, self.scalar(division.dividend), division.divisor
        if division.dividend.interval(interval_of).low >= 0:
            return f.binary("urem" if isinstance(division, Mod) else "udiv", dividend, divisor)
        # For negative x, x // c = ~(~x // c).
        sign = f.binary("ashr", dividend, 63)
        quotient = f.binary("xor", f.binary("udiv", f.binary("xor", dividend, sign), divisor), sign)
        if isinstance(division, Mod):
            return f.binary("sub", dividend, f.binary("mul", quotient, divisor))
        return quotient


def as_value(condition: Value | bool, lanes: int | None = None) -> Value:
    if isinstance(condition, Value):
        return condition
    return literal(I1._replace(lanes=lanes), str(condition).lower())


def _range_of(variable: Any, lanes: range) -> Interval:
    return Interval(lanes[0], lanes[-1]) if variable is Lane.LANE else interval_of(variable)
