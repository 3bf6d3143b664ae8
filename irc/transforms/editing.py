"""Small edits that many transforms share."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

from xdsl.dialects import arith
from xdsl.dialects.builtin import StringAttr, TensorType
from xdsl.dialects.func import FuncOp
from xdsl.ir import BlockArgument, Operation, SSAValue
from xdsl.traits import IsTerminator, Pure

from irc.analysis.loops import ancestors, captured_by, interval_of, loops_of, stage_of, tidy
from irc.dialects.affine import (
    AllocOp,
    DimOp,
    ForOp,
    IfOp,
    IndexOp,
    PrefetchOp,
    StageOp,
    TestOp,
    WriteLike,
)
from irc.dialects.building import Builder, erase, ops_in
from irc.dialects.device import DeviceOp
from irc.dialects.gpu import BarrierOp
from irc.dialects.indexed import IndexedOp, Subscript
from irc.dialects.layout import LayoutOp
from irc.dialects.names import fresh_name
from irc.dialects.scalars import SCALAR_OPS
from irc.dialects.tensor import AxesOp, ComputeOp
from irc.errors import Error
from irc.index import Index

NAMED_OPS = (ComputeOp, LayoutOp, StageOp)
"""The ops that carry a stage's name."""
NamedOp = ComputeOp | LayoutOp | StageOp

_remembered: ContextVar[Mapping[Operation, set[str]]] = ContextVar("remembered")


def function_of(op: Operation) -> Operation:
    """The function around `op`, or else the outermost op."""
    chain = [op, *ancestors(op)]
    return next((outer for outer in chain if isinstance(outer, FuncOp)), chain[-1])


def named_ops(scope: Operation) -> list[NamedOp]:
    """The `NAMED_OPS` inside `scope`, in program order."""
    found: list[NamedOp] = []
    _collect_named(scope, found)
    return found


def _collect_named(scope: Operation, found: list[NamedOp]) -> None:
    for region in scope.regions:
        block = region.first_block
        while block is not None:
            op = block.first_op
            while op is not None:
                if "stage" in op.properties and isinstance(op, NAMED_OPS):
                    found.append(op)
                if op.regions and type(op) is not ComputeOp:
                    _collect_named(op, found)
                op = op.next_op
            block = block.next_block


def _stage_names(function: Operation) -> set[str]:
    return {op.stage.data for op in named_ops(function)}


@contextmanager
def remembering_stages(function: Operation) -> Iterator[None]:
    """Spares `fresh_stage` its walk of `function` for a name that no stage there has had.

    Meanwhile a new stage must have its name from `fresh_stage`, or from a stage that it replaces.
    """
    token = _remembered.set({function: _stage_names(function)})
    try:
        yield
    finally:
        _remembered.reset(token)


def fresh_stage(name: str, near: Operation) -> str:
    """`name`, or a variant of it that no stage in the function has."""
    had = _remembered.get({}).get(function := function_of(near))
    if had is None or name in had:
        name = fresh_name(name, _stage_names(function))
    if had is not None:
        had.add(name)
    return name


def fresh_loop(name: str, near: Operation) -> str:
    """`name`, or a variant of it that no other loop in the stage has."""
    scope = stage_of(near)
    loops = (
        loops_of(scope)
        if scope
        else [op for op in ops_in(function_of(near)) if isinstance(op, ForOp)]
    )
    return fresh_name(name, {loop.label for loop in loops if loop is not near})


def rename_copy(copy: Operation, suffix: str = "") -> None:
    """Renames the loops and stages in `copy` whose names are now taken twice."""
    home = stage_of(copy)
    for op in ops_in(copy):
        if isinstance(op, ForOp) and stage_of(op) is home:
            op.loop_name = StringAttr(fresh_loop(op.label + suffix, op))
        elif isinstance(op, StageOp):
            wanted, op.stage = op.stage.data + suffix, StringAttr("")
            op.stage = StringAttr(fresh_stage(wanted, op))


@contextmanager
def transaction(near: Operation) -> Iterator[None]:
    """Puts the outermost stage around `near` back as it was if an `irc.Error` is raised.

    The stage itself stays, but every op in it is then a new one.
    """
    stages = [op for op in (near, *ancestors(near)) if isinstance(op, StageOp)]
    scope = stages[-1] if stages else function_of(near)
    saved = scope.clone()
    try:
        yield
    except Error:
        scope.properties, old = saved.properties, scope.regions
        scope.regions = ()
        for region in old:
            region.drop_all_references()
        for region in saved.regions:
            scope.add_region(saved.detach_region(region))
        raise
    finally:
        saved.drop_all_references()


def ops_between(first: Operation, last: Operation) -> Iterator[Operation]:
    op = first.next_op
    while op is not None and op is not last:
        yield op
        op = op.next_op


def child_holding(loop: ForOp, op: Operation) -> Operation:
    return next(outer for outer in (op, *ancestors(op)) if outer.parent_op() is loop)


def substitute(variable: SSAValue, index: Index, builder: Builder) -> None:
    """Puts `index`, which may mention `variable`, in its place. `builder` precedes every use."""
    uses = [(use.operation, use.index) for use in variable.uses]
    subscripted = {
        op: None for op, at in uses if isinstance(op, IndexedOp) and at >= op.FIXED_OPERANDS
    }
    for user in subscripted:
        user.set_indices(tidy(old.substitute({variable: index})) for old in user.indices)
    if numbers := [(op, at) for op, at in uses if at < getattr(op, "FIXED_OPERANDS", at + 1)]:
        value = builder.value(IndexOp(index))
        for op, at in numbers:
            op.operands[at] = value


def fold_index(op: IndexOp, keep: bool = False) -> None:
    """Moves the expression of `op` into the subscripts and bounds that use its result.

    The op stays only if something needs its result as a number, or if `keep` is set.
    """
    (index,) = op.indices
    for user in dict.fromkeys(use.operation for use in op.result.uses):
        if isinstance(user, IndexedOp):
            user.set_indices(tidy(old.substitute({op.result: index})) for old in user.indices)
    if op.result.first_use is None and not keep:
        erase(op)


def copy_ops(
    ops: Iterable[Operation],
    results: Sequence[SSAValue],
    builder: Builder,
    replacements: Mapping[Any, SSAValue | Index],
) -> list[SSAValue]:
    """Clones `ops` with `replacements` made, and gives what `results` have become."""
    stand_ins = {
        old: builder.insert(IndexOp(new))
        for old, new in replacements.items()
        if isinstance(new, Index)
    }
    values = {old: new for old, new in replacements.items() if not isinstance(new, Index)}
    values |= {old: op.result for old, op in stand_ins.items()}
    for op in ops:
        builder.insert(op.clone(values))
    copied = [values.get(result, result) for result in results]
    for stand_in in stand_ins.values():
        fold_index(stand_in, keep=stand_in.result in copied)
    return copied


def body_of(op: AxesOp) -> list[Operation]:
    """The ops of a scalar body, without the `yield`."""
    return list(op.body.block.ops)[:-1]


def needed_for(values: Iterable[SSAValue], scope: AxesOp) -> list[Operation]:
    """The ops of a scalar body that `values` depend on, in order."""
    wanted, needed = {*values}, []
    for op in reversed(body_of(scope)):
        if not wanted.isdisjoint(op.results):
            wanted.update(captured_by(op))
            needed.append(op)
    return needed[::-1]


def build_nest(
    builder: Builder, loops: Iterable[tuple[str, Sequence[Subscript]]]
) -> tuple[Builder, list[Index]]:
    """Nests a loop from zero for each name and upper bounds. Gives the inside and the variables."""
    variables = []
    for name, upper in loops:
        loop = builder.insert(ForOp(name, [0], upper))
        variables.append(Index.of(loop.variable))
        builder = builder.inside(loop)
    return builder, variables


def unsure(conditions: Iterable[Index]) -> list[Index]:
    """Those of `conditions` that the ranges of their variables allow to be negative."""
    tidied = dict.fromkeys(map(tidy, conditions))
    return [condition for condition in tidied if condition.interval(interval_of).low < 0]


def only_if(conditions: Iterable[Index], builder: Builder, name: str = "inside") -> Builder:
    """A builder for ops that run where no condition is negative. It branches only if it must."""
    if not (tested := unsure(conditions)):
        return builder
    return builder.inside(builder.insert(IfOp(builder.value(TestOp(tested), name))))


def is_movable(op: Operation) -> bool:
    """Whether `op` may run earlier: it neither reads nor writes memory, and cannot fail."""
    if op.name.startswith("irc_affine."):
        return isinstance(op, AllocOp) or op.has_trait(Pure)
    return isinstance(op, arith.ConstantOp) or op.name in SCALAR_OPS


def is_dead(op: Operation) -> bool:
    """Whether `op` has no effect and no result that is used."""
    if any(result.first_use is not None for result in op.results) or not _is_silent(op):
        return False
    return not op.has_trait(IsTerminator) and all(map(_is_silent, ops_in(op)))


def erase_unused(value: SSAValue) -> None:
    """Erases what gives `value` if it is dead, so that it does not count as a user of others."""
    op = value.owner
    if isinstance(op, Operation) and op.parent is not None and is_dead(op):
        tensors = [used for used in captured_by(op) if isinstance(used.type, TensorType)]
        erase(op)
        for tensor in tensors:
            erase_unused(tensor)


def remove_dead_ops(scope: Operation) -> None:
    for op in reversed(ops_in(scope)[1:]):
        if is_dead(op):
            erase(op)


def _is_silent(op: Operation) -> bool:
    if isinstance(op, DimOp) and isinstance(op.operands[0], BlockArgument):
        return False  # It is the one name of that size, which a later transform may need.
    ours = op.name.startswith("irc_") and not isinstance(
        op, WriteLike | PrefetchOp | BarrierOp | DeviceOp
    )
    return ours or is_movable(op)
