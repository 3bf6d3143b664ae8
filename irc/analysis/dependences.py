"""Pairs of iterations that touch the same element, where at least one writes it."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from xdsl.dialects.cf import AssertOp
from xdsl.ir import Operation, SSAValue
from xdsl.traits import is_side_effect_free

from irc.analysis.buffers import accesses_in, root_of
from irc.analysis.loops import is_defined_in, loops_around
from irc.analysis.polyhedra import Formula, Instance, all_of, before, equal, solve
from irc.dialects.affine import AccumulateOp, ForOp
from irc.dialects.building import error_at, position_of
from irc.dialects.elements import shape_of
from irc.dialects.indexed import AccessOp
from irc.dialects.scalars import SCALAR_OPS
from irc.errors import Diagnostic, note
from irc.index import Index, linearize

Pair = tuple[AccessOp, AccessOp]
Order = Callable[[Instance, Instance], Formula]


@dataclass(frozen=True)
class Dependence:
    """Two accesses of one element, with the iterations in which they happen."""

    first: Instance
    second: Instance
    witness: Mapping[Any, int]

    def notes(self) -> list[Diagnostic]:
        first, second = self.first.op, self.second.op
        assert isinstance(first, AccessOp) and isinstance(second, AccessOp)
        subscripts = ", ".join(str(self._value(self.first(index))) for index in first.indices)
        element = f"%{first.source.name_hint or 'buffer'}[{subscripts}]"
        return [
            note(f"{self._iteration(self.first)} {_verb(first)} {element}", position_of(first)),
            note(f"{self._iteration(self.second)} then {_verb(second)} it", position_of(second)),
        ]

    def _value(self, index: Index) -> int:
        return int(index.evaluate(defaultdict(int, self.witness)))

    def _iteration(self, instance: Instance) -> str:
        loops = loops_around(instance.op)
        values = (f"{loop.label}={self._value(instance(loop.variable))}" for loop in loops)
        return f"iteration ({', '.join(values)})"


def require_known_effects(scope: Operation) -> None:
    """Refuses ops that may touch memory other than through irc's loads and stores."""
    for op in scope.walk():
        known = op.name.startswith("irc_") or op.name in SCALAR_OPS or isinstance(op, AssertOp)
        if not known and not is_side_effect_free(op):
            raise error_at(op, "cannot tell which memory this op touches")


def conflicts_in(loop: ForOp) -> Iterator[Pair]:
    """The ordered pairs of accesses that can link one iteration of `loop` to another."""
    require_known_effects(loop)
    by_root: dict[SSAValue, list[AccessOp]] = defaultdict(list)
    for access in accesses_in(loop):
        by_root[root_of(access.source)].append(access)
    for root, accesses in by_root.items():
        if not is_defined_in(root, loop):
            yield from ((a, b) for a in accesses for b in accesses if a.WRITES or b.WRITES)


def commute(a: AccessOp, b: AccessOp) -> bool:
    """Whether two accesses may happen in either order, though not at once."""
    if not isinstance(a, AccumulateOp) or not isinstance(b, AccumulateOp):
        return False
    return a.unordered is not None and b.unordered is not None and a.combiner == b.combiner


def find_dependence(pairs: Iterable[Pair], scope: Operation, order: Order) -> Dependence | None:
    """Two instances in one run of `scope` that share an element and stand in `order`."""
    for a, b in pairs:
        first, second = Instance(a, scope, "first"), Instance(b, scope, "second")
        shared = same_element(a, first, b, second)
        witness = solve(first.domain, second.domain, shared, order(first, second))
        if witness is not None:
            return Dependence(first, second, witness)
    return None


def same_element(a: AccessOp, first: Instance, b: AccessOp, second: Instance) -> Formula:
    """Views of different shapes are compared by position in the memory that they share."""
    x, y = [first(index) for index in a.indices], [second(index) for index in b.indices]
    shapes = shape_of(a.source.type), shape_of(b.source.type)
    if shapes[0] != shapes[1]:
        x, y = [linearize(x, shapes[0])], [linearize(y, shapes[1])]
    return equal(x, y)


def carried_by(loops: Sequence[ForOp], pairs: Iterable[Pair]) -> Dependence | None:
    """A dependence between two different iterations of nested `loops`."""
    return find_dependence(
        pairs, loops[0], lambda a, b: before(a.iteration(loops), b.iteration(loops))
    )


def reversed_by(old: Sequence[ForOp], new: Sequence[ForOp]) -> Dependence | None:
    """A dependence that would run backwards if the nest `old` had the order `new`."""

    def order(a: Instance, b: Instance) -> Formula:
        was = before(a.iteration(old), b.iteration(old))
        return all_of([was, before(b.iteration(new), a.iteration(new))])

    pairs = (pair for pair in conflicts_in(old[0]) if not commute(*pair))
    return find_dependence(pairs, old[0], order)


def _verb(access: AccessOp) -> str:
    return "writes" if access.WRITES else "reads"
