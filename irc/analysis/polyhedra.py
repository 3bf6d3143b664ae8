"""Exact questions about the iterations of loops, answered by isl."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import reduce
from typing import Any

import islpy as isl
from xdsl.ir import Operation

from irc.analysis.loops import ancestors, is_defined_in
from irc.analysis.sizes import Fact, facts_before, is_size, symbols_around
from irc.analysis.systems import Connective as Connective
from irc.analysis.systems import Formula as Formula
from irc.analysis.systems import System, coordinates
from irc.analysis.systems import all_of as all_of
from irc.analysis.systems import any_of as any_of
from irc.dialects.affine import ForOp, IfOp, TestOp
from irc.dialects.gpu import LaunchOp
from irc.dialects.indexed import IndexedOp, Lane
from irc.dialects.tensor import AxesOp
from irc.index import Division, Index, Mod, Variable


def equal(a: Sequence[Index], b: Sequence[Index]) -> Formula:
    return all_of(side for x, y in zip(a, b, strict=True) for side in (x - y, y - x))


def before(a: Sequence[Index], b: Sequence[Index]) -> Formula:
    """`a` comes before `b` in lexicographic order."""
    return any_of(all_of([equal(a[:n], b[:n]), b[n] - a[n] - 1]) for n in range(len(a)))


@dataclass(frozen=True)
class Instance:
    """One execution of `op`.

    Instances with different tags have their own copy of each value that is defined in `scope`, and
    share the rest. A value that is no loop variable may be anything, which is how what cannot be
    analysed comes to count as possible.
    """

    op: Operation
    scope: Operation | None = None
    tag: str = ""

    def __call__(self, expression: Index | Variable) -> Index:
        """An expression or a variable, as this instance sees it."""
        index, scope = Index.of(expression), self.scope
        if scope is None:
            return index
        own = (v for v in index.variables if isinstance(v, Lane) or is_defined_in(v, scope))
        return index.substitute({variable: (variable, self.tag) for variable in own})

    def iteration(self, loops: Iterable[ForOp]) -> list[Index]:
        return [self(loop.variable) for loop in loops]

    def runs(self, loop: ForOp) -> Formula:
        """The variable of `loop` is within its bounds."""
        variable = Index.of(loop.variable)
        above = (self(variable - bound) for bound in loop.lower)
        return all_of([*above, *(self(bound - variable - 1) for bound in loop.upper)])

    @property
    def iterations(self) -> Formula:
        """What the loops, axes, lanes and branches around the op say about when it runs."""
        parts: list[Formula] = []
        lanes = self.op.lanes if isinstance(self.op, IndexedOp) else {}
        sizes: dict[Any, Index] = {lane: Index.of(count) for lane, count in lanes.items()}
        inner = self.op
        for outer in ancestors(self.op):
            if isinstance(outer, ForOp):
                parts.insert(0, self.runs(outer))
            elif isinstance(outer, AxesOp):
                sizes |= dict(zip(outer.axes, outer.sizes, strict=True))
            elif isinstance(outer, LaunchOp):
                sizes |= {axis: Index.of(n) for axis, n in (outer.blocks | outer.threads).items()}
            elif isinstance(outer, IfOp) and isinstance(test := outer.condition.owner, TestOp):
                holds = [self(index) for index in test.indices]
                taken = inner.parent_region() is outer.then
                parts.insert(0, all_of(holds) if taken else any_of(-1 - index for index in holds))
            inner = outer
        for variable, size in sizes.items():
            parts += [self(variable), self(size) - 1 - self(variable)]
        return all_of(parts)

    @property
    def domain(self) -> Formula:
        """The conditions under which the op runs, with what is asserted before it.

        Assertions with alternatives are left out, as each would multiply the cases that isl tries.
        """
        iterations = self.iterations
        if not (symbols := symbols_around(self.op)):
            return iterations
        facts = [test for tests in facts_before(self.op) if len(tests) == 1 for test in tests[0]]
        return all_of([iterations, *map(self, [*facts, *filter(is_size, symbols)])])


def solve(*conditions: Formula) -> Mapping[Any, int] | None:
    """Values that meet all the conditions, the smallest if they are bounded, or None."""
    system = System(all_of(conditions))
    point = system.point()
    return None if point is None else dict(zip(system.variables, point, strict=False))


def solve_given(facts: Sequence[Fact], *conditions: Formula) -> Mapping[Any, int] | None:
    """`solve` where the facts hold too. isl is told of one only once an answer has broken it."""
    told = list(conditions)
    while (found := solve(*told)) is not None:
        values = defaultdict(int, found)
        for fact in facts:
            if not any(all(index.evaluate(values) >= 0 for index in tests) for tests in fact):
                told.append(any_of(map(all_of, fact)))
                break
        else:
            return found
    return None


def cases_of(condition: Formula, kept: Sequence[Any], given: Formula) -> list[list[Index]]:
    """The values of the `kept` variables for which the others can meet `condition`.

    They are those that make no expression of some case negative, wherever `given` holds.
    """

    def image(formula: Formula) -> Any:
        names = {variable: f"x{number}" for number, variable in enumerate(kept)}
        outputs, text = ", ".join(names.values()), _text(formula, names)
        return isl.Map(f"{{ [{', '.join(names.values())}] -> [{outputs}] : {text} }}").range()

    def index_of(affine: Any) -> Index:
        """The numerator of one of isl's expressions."""
        affine = affine.scale_val(affine.get_denominator_val())
        total = Index.of(affine.get_constant_val().to_python())
        for number, variable in enumerate(kept):
            weight = affine.get_coefficient_val(isl.dim_type.in_, number).to_python()
            total += Index.of(variable) * weight
        for number in range(affine.dim(isl.dim_type.div)):
            if weight := affine.get_coefficient_val(isl.dim_type.div, number).to_python():
                division = affine.get_div(number)
                total += index_of(division) // division.get_denominator_val().to_python() * weight
        return total

    found = image(all_of([condition, given])).compute_divs().coalesce().gist(image(given))
    return [
        [
            index_of(constraint.get_aff()) * sign
            for constraint in case.get_constraints()
            for sign in ((1, -1) if constraint.is_equality() else (1,))
        ]
        for case in found.compute_divs().get_basic_sets()
        if not case.is_empty()
    ]


def covers(outer: tuple[Sequence[Index], Formula], inner: tuple[Sequence[Index], Formula]) -> bool:
    """Whether `outer` takes every value that `inner` does. Each is a tuple under a condition."""
    return bool(_image(*inner).is_subset(_image(*outer)))


def is_function(cases: Iterable[tuple[Sequence[Index], Index, Formula]]) -> bool:
    """Whether no tuple goes with two values. Each case pairs them under a condition."""
    pairs = [(_image([*key, value], condition), len(key)) for key, value, condition in cases]
    union = reduce(lambda a, b: a.union(b).coalesce(), (pair for pair, _ in pairs))
    relation = isl.Map.from_range(union)
    keyed = relation.move_dims(isl.dim_type.in_, 0, isl.dim_type.out, 0, pairs[0][1])
    return bool(keyed.is_single_valued())


def values_of(minimum_of: Sequence[Index], condition: Formula) -> list[int]:
    """The values that the minimum of some expressions takes, largest first. It must be bounded."""
    value = Index.of("value")
    is_least = all_of(index - value for index in minimum_of)
    is_one = any_of(value - index for index in minimum_of)
    image = _image([value], all_of([condition, is_least, is_one, value - 1]))
    found: set[int] = set()
    image.foreach_point(lambda point: found.update(coordinates(point)))
    may_be_empty = solve(condition, any_of(-index for index in minimum_of)) is not None
    return sorted(found | ({0} if may_be_empty else set()), reverse=True)


def _image(indices: Sequence[Index], condition: Formula) -> Any:
    return System(condition, indices).image()


def _text(formula: Formula, names: dict[Any, str], suffix: str = " >= 0") -> str:
    """The formula in isl's syntax. Variables are added to `names` as they appear."""
    if isinstance(formula, Connective):
        return f"({f' {formula.word} '.join(_text(part, names) for part in formula.parts)})"
    text = str(formula.constant)
    for atom, weight in formula.terms.items():
        if isinstance(atom, Division):
            dividend = _text(atom.dividend, names, "")
            term = f"floor(({dividend}) / {atom.divisor})"
            term = f"({dividend} - {atom.divisor} * {term})" if isinstance(atom, Mod) else term
        else:
            term = names.setdefault(atom, f"x{len(names)}")
        text += f" {'-' if weight < 0 else '+'} {abs(weight)} * {term}"
    return text + suffix
