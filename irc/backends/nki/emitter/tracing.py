"""What the legacy compiler can follow. It traces a loop's body once, with a symbolic index."""

from __future__ import annotations

from collections.abc import Container, Iterable

from xdsl.dialects.func import FuncOp
from xdsl.ir import Operation, SSAValue

from irc.analysis.buffers import root_of
from irc.analysis.loops import ancestors, loop_of, most_trips, owner_of
from irc.backends.nki.emitter.scalars import EXTREMES, expanded
from irc.dialects import nki
from irc.dialects.affine import ForOp, IfOp, TestOp
from irc.dialects.building import ops_in, ops_of
from irc.dialects.elements import shape_of
from irc.index import Index


def untraceable_variables(function: FuncOp, sums: Container[Operation]) -> set[SSAValue]:
    """Those that a minimum, a branch, a loop's bound or a length depends on."""
    needed: list[SSAValue] = []
    for op in ops_in(function):
        if op.name in EXTREMES or isinstance(op, ForOp | IfOp):
            needed += op.operands
        elif isinstance(op, nki.ViewOp):
            needed += [variable for axis in op.axes for variable in axis.length.variables]
        elif isinstance(op, nki.MatmulOp) and op not in sums:
            needed.append(op.inputs[2])
    return _sources(needed)


def _sources(values: Iterable[SSAValue]) -> set[SSAValue]:
    found, waiting = set[SSAValue](), list(values)
    while waiting:
        if (value := waiting.pop()) not in found:
            found.add(value)
            waiting += () if loop_of(value) else owner_of(value).operands
    return found


def sums_from_zero(op: nki.MatmulOp) -> bool:
    """Whether it may always add to a tile of zeros: it overwrites only what nothing has written."""
    view, test = op.dst.owner, op.inputs[2].owner
    assert isinstance(view, nki.ViewOp)
    scope = owner_of(view.buffer).parent_op()
    if scope is None or not isinstance(test, TestOp) or len(test.indices) != 1:
        return False
    writers = [each for each in ops_of(scope, nki.InstructionOp) if view.buffer in each.written]
    between = [each for each in ancestors(op) if not each.is_ancestor(scope)]
    if writers != [op] or any(isinstance(each, IfOp) for each in between):
        return False
    loops = [each for each in between if isinstance(each, ForOp) and most_trips(each) > 1]
    inside, moving = set[SSAValue](loop.variable for loop in loops), _sources([op.dst])
    steps = [loop for loop in loops if loop.variable not in moving]
    done = Index.sum(Index.of(loop.variable) - loop.lower[0] for loop in steps)
    return (
        all(loop.trip_count for loop in loops)
        and expanded(test.indices[0]) == expanded(done - 1)
        and all(_moves_on(view, loop.variable, inside) for loop in loops if loop not in steps)
    )


def carries_only_sums(loop: ForOp, sums: Container[Operation]) -> bool:
    """Whether its iterations share nothing that they write, but for what `sums` add to."""
    instructions = ops_of(loop, nki.InstructionOp)
    views = (value.owner for op in instructions for value in op.inputs)
    read = {root_of(view.buffer) for view in views if isinstance(view, nki.ViewOp)}
    return all(
        loop.is_ancestor(owner_of(buffer)) or (op in sums and buffer not in read)
        for op in instructions
        for buffer in map(root_of, op.written)
    )


def _moves_on(view: nki.ViewOp, variable: SSAValue, inside: set[SSAValue]) -> bool:
    """Whether the views at two values of `variable` are apart, whatever the others `inside` are."""
    axes = list(zip(view.axes, shape_of(view.result.type), strict=True))
    for dim, start in enumerate(map(expanded, view.start)):
        reach = sum(abs(axis.step) * (most - 1) for axis, most in axes if axis.dim == dim)
        others = _sources(each for each in start.variables if each is not variable)
        if abs(start.stride(variable) or 0) > reach and others.isdisjoint(inside):
            return True
    return False
