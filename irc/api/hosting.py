"""Runs the host's part of a function on the CPU, and hands each launch to a simulator."""

from __future__ import annotations

from collections.abc import Callable, Container, Iterable, Mapping, Sequence
from itertools import groupby

import numpy as np
from xdsl.dialects import arith
from xdsl.dialects.builtin import ModuleOp
from xdsl.dialects.func import FuncOp, ReturnOp
from xdsl.ir import Operation, SSAValue

from irc.analysis.buffers import ALIASING_OPS, is_buffer, root_of
from irc.analysis.loops import captured_by
from irc.api.plain import translated
from irc.arrays import Array
from irc.dialects.affine import AllocOp, DimOp, IndexOp, TestOp
from irc.dialects.building import Builder, error_at, ops_in
from irc.dialects.elements import array_of, dtype_of, shape_of

Launcher = Callable[[Operation, Mapping[SSAValue, Array]], None]
"""Runs a launch on the array of each root buffer, in place."""

_REPEATABLE = (*ALIASING_OPS, IndexOp, TestOp, DimOp)


class Host:
    """`statements` are the ops of a function with static shapes, with `launches` among them."""

    def __init__(
        self, function: FuncOp, statements: Iterable[Operation], launches: Container[Operation]
    ) -> None:
        *ops, returned = statements
        if len(function.body.blocks) != 1 or not isinstance(returned, ReturnOp):
            raise error_at(function, "cannot translate a function with several blocks")
        self._arguments, self._results = function.args, returned.operands
        self._buffers = [op for op in ops if _is_root(op)]
        self._parts: list[_Part | Operation] = []
        others = [op for op in ops if not _is_root(op)]
        # A part that needs one of these makes it again, so that its compiler knows what it is.
        repeatable = {op for op in others if isinstance(op, (*_REPEATABLE, arith.ConstantOp))}
        returned_scalars = {value.owner for value in self._results if not is_buffer(value)}
        work = [op for op in others if op not in repeatable or op in returned_scalars]
        for is_launch, group in groupby(work, launches.__contains__):
            ops = list(group)
            self._parts += ops if is_launch else [_Part(function, ops, repeatable)]

    def run(self, arguments: Sequence[Array], launcher: Launcher) -> list[Array]:
        values: dict[SSAValue, Array] = dict(zip(self._arguments, arguments, strict=True))
        values |= {op.results[0]: _new_array(op) for op in self._buffers}
        for part in self._parts:
            if isinstance(part, _Part):
                part.run(values)
            else:
                launcher(part, values)
        return [values[root_of(value)].reshape(shape_of(value.type)) for value in self._results]


class _Part:
    """The ops between two launches, as a function. It gives the scalars that others use."""

    def __init__(self, whole: FuncOp, ops: list[Operation], repeatable: Container[object]) -> None:
        # The arguments keep their numbers, which messages mention.
        self._inputs: list[SSAValue] = list(whole.args)
        inside = {nested for op in ops for nested in ops_in(op)}
        results = (value for op in ops for value in op.results)
        self._outputs = [v for v in results if any(u.operation not in inside for u in v.uses)]
        included: dict[Operation, None] = {}

        def include(op: Operation) -> None:
            for value in captured_by(op):
                if isinstance(owner := value.owner, Operation) and owner in repeatable:
                    include(owner)
                elif owner not in included and value not in self._inputs:
                    self._inputs.append(value)
            included[op] = None

        for op in ops:
            include(op)
        inputs, outputs = ([v.type for v in group] for group in (self._inputs, self._outputs))
        function = FuncOp(whole.sym_name.data, (inputs, outputs))
        function.attributes, function.location = dict(whole.attributes), whole.location
        copies: dict[SSAValue, SSAValue] = dict(zip(self._inputs, function.args, strict=True))
        for value, copy in copies.items():
            copy.name_hint = value.name_hint
        builder = Builder(function.body.block, whole.location)
        for op in included:
            builder.insert(op.clone(copies))
        builder.insert(ReturnOp(*(copies[value] for value in self._outputs)))
        self._call = translated(ModuleOp([function]), function)

    def run(self, values: dict[SSAValue, Array]) -> None:
        returned = self._call(*(values[v] if is_buffer(v) else values[v][()] for v in self._inputs))
        results = [returned] if len(self._outputs) == 1 else returned or ()
        values.update(zip(self._outputs, map(np.asarray, results), strict=True))


def _is_root(op: Operation) -> bool:
    return isinstance(op, AllocOp | arith.ConstantOp) and is_buffer(op.results[0])


def _new_array(op: Operation) -> Array:
    if isinstance(op, arith.ConstantOp):
        return array_of(op.value)
    return np.zeros(shape_of(op.results[0].type), dtype_of(op.results[0].type))
