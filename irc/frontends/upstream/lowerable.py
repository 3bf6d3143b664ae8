"""Finds everything in a function that irc cannot compile, to report it all at once."""

from __future__ import annotations

from collections.abc import Iterator, Mapping

from xdsl.dialects import arith
from xdsl.dialects.builtin import (
    DenseIntOrFPElementsAttr,
    FloatAttr,
    IntegerAttr,
    MemRefType,
    VectorType,
)
from xdsl.dialects.func import FuncOp
from xdsl.ir import Operation

from irc.analysis.buffers import root_of
from irc.analysis.loops import ancestors
from irc.dialects.affine import WriteLike
from irc.dialects.building import error_at
from irc.errors import Error
from irc.frontends.upstream.driver import import_with_reasons, is_native, rule_for
from irc.frontends.upstream.rules import name_of, type_problem
from irc.frontends.upstream.views import VIEWS

_TO_NEAREST_EVEN = 0
_PARTS_OF_OTHER_OPS = {
    *("affine.yield", "linalg.yield", "linalg.index", "tensor.yield", "memref.alloca_scope.return"),
    *("scf.yield", "scf.condition", "scf.reduce", "scf.reduce.return", "scf.forall.in_parallel"),
    "tm_tensor.yield",
}


def check_lowerable(function: FuncOp) -> None:
    """Raises one error that lists every op and type in `function` that irc cannot compile."""
    reasons: Mapping[Operation, str] = {}
    if not all(map(is_native, function.walk())):
        # The rules know why they refuse an op. They are asked on a copy, which they may change.
        *_, root = function, *ancestors(function)
        copy = root.clone()
        twin = next(
            new for old, new in zip(root.walk(), copy.walk(), strict=True) if old is function
        )
        assert isinstance(twin, FuncOp)
        function, reasons = twin, import_with_reasons(copy, inlines=False)
    errors = [error_at(function, problem) for problem in _signature_problems(function)]
    for op in function.walk():
        if problem := _problem_with(op, reasons):
            errors.append(error_at(op, f"cannot compile '{name_of(op)}': {problem}"))
    if errors:
        raise Error.of_all(errors)


def _signature_problems(function: FuncOp) -> Iterator[str]:
    signature, name = function.function_type, function.sym_name.data
    for role, types in (("argument", signature.inputs), ("result", signature.outputs)):
        for number, type in enumerate(types):
            is_vector = isinstance(type, VectorType)
            if problem := f"{type} is a vector" if is_vector else type_problem(type):
                yield f"cannot compile {role} {number} of @{name}: {problem}"
    if len(function.body.blocks) > 1:
        yield f"cannot compile @{name}: it has several blocks"


def _problem_with(op: Operation, reasons: Mapping[Operation, str]) -> str | None:
    """An op that stays only because another does is not reported."""
    if is_native(op):
        return _problem_with_native(op)
    if op.name in VIEWS and not any(is_native(use.operation) for use in op.results[0].uses):
        return None
    if op in reasons:
        return reasons[op]
    if name_of(op) == "arith.constant":  # The parser kept a value that it does not read as text.
        return _result_problem(op) or "irc does not read this kind of constant"
    if rule_for(op) is None and name_of(op) not in _PARTS_OF_OTHER_OPS:
        return "irc has no lowering for it"
    return None


def _result_problem(op: Operation) -> str | None:
    return next(filter(None, map(type_problem, op.result_types)), None)


def _problem_with_native(op: Operation) -> str | None:
    if problem := _result_problem(op):
        return problem
    if isinstance(op, arith.ConstantOp):
        if not isinstance(op.value, IntegerAttr | FloatAttr | DenseIntOrFPElementsAttr):
            return "its data is not in the file; print the module without eliding large constants"
        if isinstance(op.result.type, VectorType | MemRefType):
            return f"a constant is a scalar or a tensor, and this is a {op.result.type}"
    rounding = op.get_attr_or_prop("roundingmode")
    if isinstance(rounding, IntegerAttr) and rounding.value.data != _TO_NEAREST_EVEN:
        return "irc rounds only to the nearest, with ties to even"
    if isinstance(op, WriteLike) and not isinstance(root_of(op.source).type, MemRefType):
        return "it writes to a tensor or a constant, which never changes"
    return None
