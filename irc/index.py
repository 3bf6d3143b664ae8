"""Index arithmetic: sums of variables, floor divisions and remainders, with integer weights.

A variable is any hashable object, usually an SSA value. Division rounds down and a remainder is
never negative, as in Python and in MLIR's affine maps. Divisors are positive constants.
"""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable, Mapping
from dataclasses import dataclass
from functools import partial
from math import gcd, inf
from typing import Any, NamedTuple

Variable = Hashable


class Interval(NamedTuple):
    """The integers from `low` to `high`, both included. An open end is infinite."""

    low: float = -inf
    high: float = inf

    def within(self, low: float, high: float) -> bool:
        return low <= self.low and self.high <= high


Ranges = Callable[[Any], Interval]


def unbounded(_: Variable) -> Interval:
    return Interval()


@dataclass(frozen=True, slots=True)
class Division:
    dividend: Index
    divisor: int


class FloorDiv(Division):
    __slots__ = ()


class Mod(Division):
    __slots__ = ()


_DIVISIONS = frozenset([FloorDiv, Mod])


class Index:
    """An immutable index expression. Each key of `terms` is a variable or a `Division`.

    It keeps the mapping that it is given, which must not change afterwards.
    """

    __slots__ = ("_hash", "constant", "terms")

    def __init__(self, terms: Mapping[Any, int] = {}, constant: int = 0) -> None:
        if 0 in terms.values():
            terms = {atom: weight for atom, weight in terms.items() if weight}
        self.terms: Mapping[Any, int] = terms
        self.constant = constant
        self._hash: int | None = None

    @staticmethod
    def of(value: Index | int | Variable) -> Index:
        """An expression, a constant or a variable, as an expression."""
        if isinstance(value, Index):
            return value
        return Index(constant=value) if isinstance(value, int) else Index({value: 1})

    @staticmethod
    def sum(parts: Iterable[Index], constant: int = 0) -> Index:
        terms: dict[Any, int] = {}
        for part in parts:
            constant += part.constant
            for atom, weight in part.terms.items():
                terms[atom] = terms.get(atom, 0) + weight
        return Index(terms, constant)

    # Arithmetic

    def __add__(self, other: Index | int) -> Index:
        if isinstance(other, int):
            return Index(self.terms, self.constant + other)
        return self._plus(other, 1)

    __radd__ = __add__

    def __neg__(self) -> Index:
        return self * -1

    def __sub__(self, other: Index | int) -> Index:
        if isinstance(other, int):
            return Index(self.terms, self.constant - other)
        return self._plus(other, -1)

    def __rsub__(self, other: int) -> Index:
        return -self + other

    def __mul__(self, factor: int) -> Index:
        if factor == 1:
            return self
        return Index({a: w * factor for a, w in self.terms.items()}, self.constant * factor)

    __rmul__ = __mul__

    def __floordiv__(self, divisor: int) -> Index:
        whole, rest = self._divmod(divisor)
        if rest.is_constant:
            return whole
        # (g*x + r) // (g*c) = (x + r // g) // c
        common = gcd(divisor, *rest.terms.values())
        rest, divisor = rest._divmod(common)[0], divisor // common
        (atom, weight), *others = rest.terms.items()
        if isinstance(atom, FloorDiv) and weight == 1 and not others:
            # (x // a + r) // c = (x + r*a) // (a*c)
            inner = atom.dividend + rest.constant * atom.divisor
            return whole + inner // (atom.divisor * divisor)
        if isinstance(atom, Mod) and rest == Index.of(atom) and atom.divisor % divisor == 0:
            # (x % (a*c)) // c = (x // c) % a
            return whole + (atom.dividend // divisor) % (atom.divisor // divisor)
        return whole + Index({FloorDiv(rest, divisor): 1})

    def __mod__(self, divisor: int) -> Index:
        rest = self._divmod(divisor)[1]
        if rest.is_constant:
            return rest
        for atom, weight in rest.terms.items():
            if isinstance(atom, Mod) and atom.divisor % divisor == 0:
                # (x % (a*c)) % c = x % c
                return (rest + (atom.dividend - Index.of(atom)) * weight) % divisor
        return Index({Mod(rest, divisor): 1})

    def ceildiv(self, divisor: int) -> Index:
        return (self + (divisor - 1)) // divisor

    def _plus(self, other: Index, factor: int) -> Index:
        terms = dict(self.terms)
        for atom, weight in other.terms.items():
            terms[atom] = terms.get(atom, 0) + weight * factor
        return Index(terms, self.constant + other.constant * factor)

    def _divmod(self, divisor: int) -> tuple[Index, Index]:
        """`whole` and `rest` such that `self == whole * divisor + rest`."""
        if divisor <= 0:
            raise ValueError(f"an index is divided by {divisor}; a divisor must be positive")
        whole = {a: w // divisor for a, w in self.terms.items() if w % divisor == 0}
        rest = {a: w for a, w in self.terms.items() if w % divisor}
        return Index(whole, self.constant // divisor), Index(rest, self.constant % divisor)

    # Questions

    @property
    def is_constant(self) -> bool:
        return not self.terms

    @property
    def is_linear(self) -> bool:
        return _DIVISIONS.isdisjoint(map(type, self.terms))

    @property
    def never_falls(self) -> bool:
        """Whether it is evident that it does not decrease when a variable increases."""
        return all(
            weight > 0
            and not isinstance(atom, Mod)
            and (not isinstance(atom, FloorDiv) or atom.dividend.never_falls)
            for atom, weight in self.terms.items()
        )

    @property
    def variable(self) -> Any | None:
        """The variable that this expression is, if it is nothing more."""
        if self.constant or not self.is_linear or list(self.terms.values()) != [1]:
            return None
        return next(iter(self.terms))

    @property
    def variables(self) -> list[Any]:
        """Every variable, once, in order of appearance."""
        if self.is_linear:
            return list(self.terms)
        found: list[Any] = []
        for atom in self.terms:
            found += atom.dividend.variables if isinstance(atom, Division) else [atom]
        return list(dict.fromkeys(found))

    def stride(self, variable: Variable) -> int | None:
        """What one step of `variable` adds, or None if that is not always the same."""
        for atom in self.terms:
            if isinstance(atom, Division) and variable in atom.dividend.variables:
                return None
        return self.terms.get(variable, 0)

    def interval(self, ranges: Ranges) -> Interval:
        """An interval that holds every value of the expression."""
        low = high = self.constant + 0.0
        for atom, weight in self.terms.items():
            if isinstance(atom, Mod):
                ends = Interval(0, atom.divisor - 1)
            elif isinstance(atom, FloorDiv):
                inner = atom.dividend.interval(ranges)
                ends = Interval(*(e if abs(e) == inf else e // atom.divisor for e in inner))
            else:
                ends = ranges(atom)
            low += weight * (ends.low if weight > 0 else ends.high)
            high += weight * (ends.high if weight > 0 else ends.low)
        return Interval(low, high)

    def evaluate(self, values: Mapping[Any, Any]) -> Any:
        """The value, given an integer or a NumPy array for each variable."""
        total = self.constant
        for atom, weight in self.terms.items():
            if isinstance(atom, Division):
                quotient, remainder = divmod(atom.dividend.evaluate(values), atom.divisor)
                total = total + weight * (remainder if isinstance(atom, Mod) else quotient)
            else:
                total = total + weight * values[atom]
        return total

    # Rewriting

    def substitute(self, replacements: Mapping[Any, Index | int | Variable]) -> Index:
        if not self.terms:
            return self
        if len(self.terms) == 1 and not self.constant:
            ((only, weight),) = self.terms.items()
            if weight == 1 and type(only) not in _DIVISIONS:  # As most subscripts are.
                return Index.of(replacements.get(only, self))
        if replacements.keys().isdisjoint(self.terms) and self.is_linear:
            return self

        def replace(atom: Any) -> Index | int | Variable:
            if not isinstance(atom, Division):
                return replacements.get(atom, atom)
            dividend = atom.dividend.substitute(replacements)
            return dividend % atom.divisor if isinstance(atom, Mod) else dividend // atom.divisor

        return self._map_atoms(replace)

    def simplify(self, ranges: Ranges) -> Index:
        """An equal expression with as few divisions as the variables' ranges allow."""

        def simplified(atom: Any) -> Index | Variable:
            if not isinstance(atom, Division):
                return atom  # type: ignore[no-any-return]
            quotient, remainder = _divide(atom.dividend.simplify(ranges), atom.divisor, ranges)
            return remainder if isinstance(atom, Mod) else quotient

        if self.is_linear:
            return self
        result = self._map_atoms(simplified)
        # c * (x // c) + x % c = x, which shows once remainders are written as differences.
        remainders = [atom for atom in result.terms if isinstance(atom, Mod)]
        if any(not atom.dividend.is_linear for atom in remainders):
            joined = result._map_atoms(_as_flat_quotients)._map_atoms(simplified)
            if joined.is_linear:
                return joined
        for chosen in (remainders, *([atom] for atom in remainders)):
            merged = result._map_atoms(partial(_without_mod, chosen))._map_atoms(simplified)
            is_shorter = merged.divisions < result.divisions
            # A difference of large multiples would hide how small the sum is.
            if is_shorter and _spread(merged, ranges) <= _spread(result, ranges):
                result = merged
            if chosen is remainders and (result is merged or not is_shorter):
                break
        return result

    def _map_atoms(self, function: Callable[[Any], Index | int | Variable]) -> Index:
        terms: dict[Any, int] = {}
        constant = self.constant
        for atom, weight in self.terms.items():
            new = function(atom)
            if isinstance(new, Index):
                constant += new.constant * weight
                for part, factor in new.terms.items():
                    terms[part] = terms.get(part, 0) + factor * weight
            elif isinstance(new, int):
                constant += new * weight
            else:
                terms[new] = terms.get(new, 0) + weight
        return Index(terms, constant)

    @property
    def divisions(self) -> int:
        return sum(1 + a.dividend.divisions for a in self.terms if isinstance(a, Division))

    # Identity and text

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Index):
            return NotImplemented
        return self.constant == other.constant and self.terms == other.terms

    def __hash__(self) -> int:
        if self._hash is None:
            self._hash = hash((frozenset(self.terms.items()), self.constant))
        return self._hash

    def format(self, name: Callable[[Any], str] = str) -> str:
        """The expression in MLIR's affine syntax."""
        text = ""
        for atom, weight in self.terms.items():
            if isinstance(atom, Division):
                term = atom.dividend.format(name)
                term = term if atom.dividend.variable is not None else f"({term})"
                term += f" {'mod' if isinstance(atom, Mod) else 'floordiv'} {atom.divisor}"
                term = term if weight == 1 else f"({term})"
            else:
                term = name(atom)
            term += f" * {abs(weight)}" if abs(weight) != 1 else ""
            text += f" {'-' if weight < 0 else '+'} {term}"
        if self.constant or not text:
            text += f" {'-' if self.constant < 0 else '+'} {abs(self.constant)}"
        return text[3:] if text[1] == "+" else f"-{text[3:]}"

    def __repr__(self) -> str:
        return f"Index({self.format()})"


def _without_mod(chosen: list[Mod], atom: Variable) -> Index:
    if isinstance(atom, Mod) and atom in chosen:
        return atom.dividend - (atom.dividend // atom.divisor) * atom.divisor
    return Index.of(atom)


def _as_flat_quotients(atom: Variable) -> Index:
    """With no remainder and no quotient of a quotient, so that equal terms cancel."""
    if not isinstance(atom, Division):
        return Index.of(atom)
    dividend = atom.dividend._map_atoms(_as_flat_quotients)
    quotient = _flat_quotient(dividend, atom.divisor)
    return dividend - quotient * atom.divisor if isinstance(atom, Mod) else quotient


def _flat_quotient(dividend: Index, divisor: int) -> Index:
    """(x // a + y) // c = (x + y*a) // (a*c)"""
    for atom, weight in dividend.terms.items():
        if isinstance(atom, FloorDiv) and weight == 1:
            inner = atom.dividend + (dividend - Index.of(atom)) * atom.divisor
            return _flat_quotient(inner, atom.divisor * divisor)
    return dividend // divisor


def _spread(index: Index, ranges: Ranges) -> float:
    low, high = index.interval(ranges)
    return high - low


def _divide(dividend: Index, divisor: int, ranges: Ranges) -> tuple[Index, Index]:
    """The quotient and the remainder.

    For a factor g of c and 0 <= r < g: (g*x + r) // c = x // (c/g), and the remainder is
    g * (x % (c/g)) + r.
    """
    factors = {divisor, *(gcd(divisor, weight) for weight in dividend.terms.values())}
    for factor in sorted(factors - {1}, reverse=True):
        whole, rest = dividend._divmod(factor)
        low, high = rest.interval(ranges)
        if -inf < low and high < inf and low // factor == high // factor:
            carry = int(low // factor)
            quotient, remainder = _divide(whole + carry, divisor // factor, ranges)
            return quotient, remainder * factor + rest - carry * factor
    return dividend // divisor, dividend % divisor


def strides_of(shape: Iterable[int]) -> list[int]:
    """The row-major strides of `shape`, in elements."""
    strides = [1]
    for size in reversed(list(shape)):
        strides.insert(0, strides[0] * size)
    return strides[1:]


def linearize(indices: Iterable[Index], shape: Iterable[int]) -> Index:
    """The position of an element in a row-major buffer."""
    return Index.sum(i * stride for i, stride in zip(indices, strides_of(shape), strict=True))


def delinearize(position: Index, shape: Iterable[int]) -> list[Index]:
    """The subscripts of the element at `position`, which must lie inside the buffer."""
    sizes = [max(size, 1) for size in shape]
    quotients = [position // stride for stride in strides_of(sizes)]
    return quotients[:1] + [q % size for q, size in zip(quotients[1:], sizes[1:], strict=True)]
