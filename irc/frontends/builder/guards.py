"""Making a read harmless where a conditional does not choose it, and an error where it does.

A body has no branches: it computes both sides of a `select`. So a read that may leave its tensor
on the side not chosen gets an `else` value, once it is proved or asserted to be inside otherwise.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import reduce

from xdsl.dialects import arith
from xdsl.dialects.builtin import i1
from xdsl.dialects.cf import AssertOp
from xdsl.ir import Operation, SSAValue

from irc.analysis.bounds import inside_conditions, is_static, overrun
from irc.analysis.polyhedra import Formula, Instance, all_of, any_of, solve
from irc.analysis.sizes import is_counter
from irc.dialects.building import Builder, error_at, replace
from irc.dialects.elements import constant_of, scalar_attribute
from irc.dialects.sizes import TestOp
from irc.dialects.tensor import AxesOp, ComputeOp, ReadOp
from irc.frontends.builder.folding import Folder, remove_unused
from irc.index import Index

Choice = tuple[SSAValue, bool]
"""A condition, and the value that it has."""
Path = tuple[Choice, ...]
"""Choices that together make a value reach the result."""

_CHOOSES: dict[tuple[str, int], bool] = {
    ("arith.select", 1): True,
    ("arith.select", 2): False,
    ("arith.andi", 1): True,
    ("arith.ori", 1): False,
}
"""For an op and an operand of it, what the first operand must be for that one to matter."""

_MOST_PARTS = 64
"""A condition with more parts than this is not analysed."""


def guard_reads(compute: ComputeOp) -> None:
    for select in [op for op in compute.walk() if isinstance(op, arith.SelectOp)]:
        _recognize_padding(select)
    remove_unused(compute)
    paths: defaultdict[Operation, list[Path]] = defaultdict(list)
    _trace(compute, [()], paths)
    for read in compute.reads:
        if read.fallback is None and () not in paths[read] and overrun(read) is not None:
            _guard(read, paths[read])


def _recognize_padding(select: arith.SelectOp) -> None:
    """A read that is chosen exactly where it is inside, over a constant, is a read with `else`."""
    for chosen, other, holds in ((select.lhs, select.rhs, True), (select.rhs, select.lhs, False)):
        read, filler = chosen.owner, other.owner
        if not isinstance(read, ReadOp) or not isinstance(filler, arith.ConstantOp):
            continue
        if read.fallback is not None or not (inside := inside_conditions(read)):
            continue
        chosen_outside = all_of([_formula((select.cond, holds)), _not_all(inside)])
        passed_over = all_of([_formula((select.cond, not holds)), *inside])
        if solve(Instance(read).domain, any_of([chosen_outside, passed_over])) is None:
            fallback = scalar_attribute(constant_of(other), other.type)
            padded = ReadOp(read.tensor, read.indices, fallback)
            replace(select, [Builder.before(select, read.location).value(padded)])
            return


def _trace(scope: AxesOp, outer: list[Path], paths: defaultdict[Operation, list[Path]]) -> None:
    """Finds the paths of each op in `scope`, from its users'."""
    for op in reversed(scope.body.block.ops):
        own = paths[op] if op.results else outer
        if isinstance(op, AxesOp):
            # What is decided after a reduction cannot guard the reads inside it.
            _trace(op, [tuple(c for c in path if _precedes(c[0], op)) for path in own], paths)
        for number, operand in enumerate(op.operands):
            if not isinstance(operand.owner, Operation):
                continue
            holds = _CHOOSES.get((op.name, number)) if op.operands[0].type == i1 else None
            choice = () if holds is None else ((op.operands[0], holds),)
            for path in own:
                _add(paths[operand.owner], tuple(dict.fromkeys(path + choice)))


def _precedes(value: SSAValue, op: Operation) -> bool:
    owner = value.owner
    if not isinstance(owner, Operation) or owner.parent is not op.parent:
        return True
    return owner.is_before_in_block(op)


def _add(paths: list[Path], new: Path) -> None:
    """Keeps `paths` few: `p and c` with `p and not c` is `p`, and so is `p and c` with `p`."""
    for old in paths:
        if {*old} <= {*new}:
            return
        differing = {*old} ^ {*new}
        if len(old) == len(new) and len({condition for condition, _ in differing}) == 1:
            _add(paths, tuple(choice for choice in new if choice in old))
            return
    paths[:] = [*(old for old in paths if not {*new} <= {*old}), new]


def _guard(read: ReadOp, paths: Sequence[Path]) -> None:
    inside, name = inside_conditions(read), read.tensor.name_hint or "its tensor"
    chosen = any_of(all_of(map(_formula, path)) for path in paths)
    witness = solve(Instance(read).domain, chosen, _not_all(inside))
    if witness is not None:
        if is_static(read) and all(map(is_counter, witness)):
            reached = [index.evaluate(defaultdict(int, witness)) for index in read.indices]
            raise error_at(read, f"this read is chosen at {reached}, which is outside {name}")
        _assert_inside(read, inside, paths, f"a chosen read is outside {name}")
    read.otherwise = scalar_attribute(0, read.result.type)


def _assert_inside(read: ReadOp, inside: list[Index], paths: Sequence[Path], message: str) -> None:
    assert read.parent is not None and read.parent.last_op is not None
    folder = Folder(Builder.before(read.parent.last_op, read.location))

    def contrary(choice: Choice) -> SSAValue:
        condition, holds = choice
        flip = [condition, folder.constant(1, i1)]
        return folder.apply("arith.xori", flip, i1) if holds else condition

    for path in paths:
        excuses = [folder.test(inside), *map(contrary, path)]
        excused = reduce(lambda a, b: folder.apply("arith.ori", [a, b], i1), excuses)
        folder.builder.insert(AssertOp(excused, message))


def _not_all(conditions: Sequence[Index]) -> Formula:
    return any_of(-1 - condition for condition in conditions)


def _formula(choice: Choice, budget: Iterator[int] | None = None) -> Formula:
    """A condition that is not affine is an unknown, which is negative where it is false."""
    (condition, holds), budget = choice, budget or iter(range(_MOST_PARTS))
    op = condition.owner if next(budget, None) is not None else None
    match op:
        case TestOp():
            return all_of(op.indices) if holds else _not_all(op.indices)
        case arith.ConstantOp():
            return Index.of(0 if bool(constant_of(condition)) == holds else -1)
        case arith.XOrIOp() if constant_of(op.rhs):
            return _formula((op.lhs, not holds), budget)
        case arith.AndIOp() | arith.OrIOp():
            parts = [_formula((operand, holds), budget) for operand in op.operands]
            return all_of(parts) if isinstance(op, arith.AndIOp) == holds else any_of(parts)
    return Index.of(condition) if holds else -1 - Index.of(condition)
