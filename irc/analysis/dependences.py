"""Pairs of iterations that touch the same element, where at least one writes it."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from math import gcd
from typing import Any, TypeVar

from xdsl.dialects.builtin import MemRefType
from xdsl.dialects.cf import AssertOp
from xdsl.dialects.func import FuncOp
from xdsl.ir import Operation, SSAValue
from xdsl.traits import is_side_effect_free

from irc.analysis.buffers import accesses_in, root_of
from irc.analysis.calls import is_called
from irc.analysis.loops import ancestors, captured_by, is_defined_in, loops_around, owner_of
from irc.analysis.polyhedra import Formula, Instance, all_of, before, equal, is_function, solve
from irc.analysis.sizes import sizes_of, symbols_around
from irc.dialects.affine import AccumulateOp, AllocOp, ForOp
from irc.dialects.building import error_at, ops_in, position_of
from irc.dialects.elements import INDEX, shape_of
from irc.dialects.gpu import AXES, BarrierOp, launch_around
from irc.dialects.indexed import AccessOp
from irc.dialects.kernels import is_kernel
from irc.dialects.scalars import SCALAR_OPS
from irc.errors import Diagnostic, note
from irc.index import Index, Interval, linearize

_FEW_ACCESSES = 4

T = TypeVar("T")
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
        def listed(counters: Iterable[tuple[str, SSAValue]]) -> str:
            return ", ".join(f"{name}={self._value(instance(each))}" for name, each in counters)

        loops = listed((loop.label, loop.variable) for loop in loops_around(instance.op))
        if (launch := launch_around(instance.op)) is None:
            return f"iteration ({loops})"
        thread = f"thread ({listed(zip(AXES, launch.threads, strict=False))})"
        return f"iteration ({loops}) of {thread}" if loops else thread


def require_known_effects(scope: Operation) -> None:
    """Refuses code that may touch a buffer other than through irc's accesses to its root."""
    for op in ops_in(scope):
        known = op.name.startswith("irc_") or op.name in SCALAR_OPS or isinstance(op, AssertOp)
        if not known and not is_side_effect_free(op):
            raise error_at(op, "cannot tell which memory this op touches")
        if isinstance(op, BarrierOp) and launch_around(scope):
            raise error_at(op, "cannot tell what other threads write before this barrier")
    for access in accesses_in(scope):
        root = root_of(access.source)
        if isinstance(root.type, MemRefType) and not isinstance(owner_of(root), AllocOp | FuncOp):
            raise error_at(access, "cannot tell which other buffers this one overlaps")
    function = next((op for op in ancestors(scope) if isinstance(op, FuncOp)), None)
    # An entry function and a kernel know that the buffers that they write overlap no others.
    if function is not None and not is_kernel(function) and is_called(function):
        arguments = {root_of(a.source) for a in accesses_in(scope)} & {*function.body.block.args}
        if arguments and sum(isinstance(a.type, MemRefType) for a in function.args) > 1:
            name = function.sym_name.data
            raise error_at(scope, f"a caller may give @{name} one buffer under two names")


def conflicts_in(loop: ForOp, between: bool = False) -> Iterator[Pair]:
    """The ordered pairs of accesses in `loop` that may touch one element, one of them writing it.

    With `between`, pairs that can meet only within one iteration may be left out.
    """
    require_known_effects(loop)
    by_root: dict[SSAValue, list[AccessOp]] = defaultdict(list)
    for access in accesses_in(loop):
        by_root[root_of(access.source)].append(access)
    for root, accesses in by_root.items():
        if not is_defined_in(root, loop) and not (between and _keep_apart(accesses, loop)):
            for alike in _by_remainders(accesses):
                yield from ((a, b) for a in alike for b in alike if a.WRITES or b.WRITES)


def commute(a: AccessOp, b: AccessOp) -> bool:
    """Whether two accesses may happen in either order, though not at once."""
    if not isinstance(a, AccumulateOp) or not isinstance(b, AccumulateOp):
        return False
    return a.unordered is not None and b.unordered is not None and a.combiner == b.combiner


def find_dependence(
    pairs: Iterable[Pair], scope: Operation | tuple[Operation, Operation], order: Order
) -> Dependence | None:
    """Two instances that share an element and stand in `order`.

    They are in one run of `scope`, or in one run each of two scopes that stand side by side.
    """
    scopes = scope if isinstance(scope, tuple) else (scope, scope)

    @cache
    def run_of(access: AccessOp, side: int) -> tuple[Instance, Formula]:
        instance = Instance(access, scopes[side], ("first", "second")[side])
        return instance, instance.domain

    def ask(a: AccessOp, b: AccessOp, slack: Sequence[Interval] = ()) -> Dependence | None:
        (first, early), (second, late) = run_of(a, 0), run_of(b, 1)
        witness = solve(early, late, same_element(a, first, b, second, slack), order(first, second))
        return None if witness is None else Dependence(first, second, witness)

    return first_answer(pairs, ask)


def first_answer(pairs: Iterable[Pair], ask: Callable[..., T | None]) -> T | None:
    """What `ask(a, b)` first finds, if the pair's places in their blocks do not matter to it.

    Pairs that differ only by constants, as those of a stencil do, are first asked about together:
    `ask(a, b, slack)` must find whatever it would with `b` moved by any amount in `slack`.
    """
    bundles: dict[object, list[Pair]] = defaultdict(list)
    key_of = cache(_all_but_constants)
    for a, b in pairs:
        bundles[(key_of(a), key_of(b)) if a.source is b.source else (a, b)].append((a, b))
    for bundle in bundles.values():
        if len(bundle) > 1 and ask(*bundle[0], _slack(bundle)) is None:
            continue
        for pair in bundle:
            if (found := ask(*pair)) is not None:
                return found
    return None


def _all_but_constants(access: AccessOp) -> object:
    """An assertion about a size may stand between two accesses, so those stay apart."""
    varying = tuple(index - index.constant for index in access.indices)
    key = access.parent, access.source, varying, tuple(access.lanes.items())
    return access if symbols_around(access) else key


def _slack(bundle: Sequence[Pair]) -> list[Interval]:
    """How the gaps between the subscripts of the pairs range, from those of the first."""
    pairs = (zip(a.indices, b.indices, strict=True) for a, b in bundle)
    gaps = zip(*([y.constant - x.constant for x, y in pair] for pair in pairs), strict=True)
    return [Interval(min(each) - each[0], max(each) - each[0]) for each in gaps]


def same_element(
    a: AccessOp, first: Instance, b: AccessOp, second: Instance, slack: Sequence[Interval] = ()
) -> Formula:
    """Views of different shapes are compared by position in the memory that they share."""
    x, y = [first(index) for index in a.indices], [second(index) for index in b.indices]
    if slack:
        gaps = zip((p - q for p, q in zip(x, y, strict=True)), slack, strict=True)
        return all_of(all_of([gap - int(low), int(high) - gap]) for gap, (low, high) in gaps)
    if sizes_of(a.source) == sizes_of(b.source):
        return equal(x, y)
    shapes = shape_of(a.source.type), shape_of(b.source.type)
    if any(size < 0 for shape in shapes for size in shape[1:]):
        return all_of([])  # A position is then no affine expression, so any two may be the same.
    return equal([linearize(x, shapes[0])], [linearize(y, shapes[1])])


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


def _by_remainders(accesses: Sequence[AccessOp]) -> Iterable[Sequence[AccessOp]]:
    """Subscripts that leave different remainders by all their steps are never equal."""
    if len(accesses) <= _FEW_ACCESSES or len({access.source for access in accesses}) > 1:
        return [accesses]
    dims = zip(*(access.indices for access in accesses), strict=True)
    steps = [gcd(*(weight for index in dim for weight in index.terms.values())) for dim in dims]
    groups = defaultdict(list)
    for access in accesses:
        pairs = zip(access.indices, steps, strict=True)
        groups[tuple(i.constant % n if n else i.constant for i, n in pairs)].append(access)
    return groups.values()


def _keep_apart(accesses: Sequence[AccessOp], loop: ForOp) -> bool:
    """Whether no element is touched in two iterations: one question, where pairs would be many."""
    few = len(accesses) <= _FEW_ACCESSES
    if few or not any(a.WRITES for a in accesses) or len({a.source for a in accesses}) > 1:
        return False
    outside = [Index.of(value) for value in captured_by(loop) if value.type == INDEX]
    instances = ((Instance(access, loop), access.indices) for access in accesses)
    return is_function(
        ([*outside, *map(run, indices)], run(loop.variable), run.iterations)
        for run, indices in instances
    )


def _verb(access: AccessOp) -> str:
    return "writes" if access.WRITES else "reads"
