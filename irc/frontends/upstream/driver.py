"""Applies the rules to every function, and tidies up after them."""

from __future__ import annotations

from collections.abc import Collection, Sequence

from xdsl.dialects.builtin import ModuleOp, TensorType, UnrankedTensorType
from xdsl.dialects.func import FuncOp
from xdsl.ir import Block, BlockArgument, Operation, SSAValue
from xdsl.traits import Pure

from irc.dialects.affine import AllocOp, DimOp, TestOp, ToTensorOp
from irc.dialects.building import Builder, erase
from irc.dialects.elements import ELEMENT_TYPES, is_dynamic
from irc.dialects.functions import functions_in
from irc.dialects.indexed import AccessOp, IndexedOp
from irc.dialects.kernels import is_kernel, kernel_of, unmark
from irc.dialects.scalars import SCALAR_OPS
from irc.dialects.sizes import Dimension, canonical, declare_sizes, is_precondition, value_of
from irc.dialects.tensor import ComputeOp
from irc.frontends.upstream import (
    affine,
    arith,
    func,
    linalg,
    memref,
    names,
    scf,
    tensor,
    tm_tensor,
)
from irc.frontends.upstream.rules import Rule, Unsupported, name_of
from irc.frontends.upstream.views import VIEWS

_RULES = {
    name: rule
    for dialect in (affine, arith, func, linalg, memref, scf, tensor, tm_tensor)
    for name, rule in dialect.RULES.items()
}
_KEPT = ("func.func", "func.return", "arith.constant", "cf.assert")


def import_upstream(module: ModuleOp) -> None:
    """Rewrites upstream ops into irc's. One that it cannot rewrite stays, for `check_lowerable`."""
    import_with_reasons(module)
    for scope in _modules_in(module):
        func.drop_unused_symbols(scope)


def import_with_reasons(module: Operation, *, inlines: bool = True) -> dict[Operation, str]:
    """Imports every function, and says for each op that a rule refused why it did."""
    written = set(module.walk())
    unused = {op for op in written if is_native(op) and _is_unused(op)}
    for kernel in filter(is_kernel, functions_in(module)):
        if not all(map(is_native, kernel.walk())):
            unmark(kernel)  # The verifier could not tell what it writes.
    for scope in _modules_in(module) if inlines else ():
        func.inline_calls(scope)
    reasons: dict[Operation, str] = {}
    for function in functions_in(module):
        declare_sizes(function)
        for block in function.body.blocks:
            _import_block(block, reasons)
        _use_canonical_sizes(function)
        _remove_dead_ops(function, unused)
        names.wrap_nests(function)
        _check_before_nests(function)
        names.make_names_unique(function, written)
    return reasons


def is_native(op: Operation) -> bool:
    """Whether `op` belongs in imported IR."""
    if op.name in SCALAR_OPS:
        return all(type in ELEMENT_TYPES for type in (*op.operand_types, *op.result_types))
    return op.name in _KEPT or op.name.startswith("irc_") or kernel_of(op) is not None


def rule_for(op: Operation) -> Rule | None:
    return None if is_native(op) else _RULES.get(name_of(op))


def _modules_in(op: Operation) -> list[ModuleOp]:
    return [found for found in op.walk() if isinstance(found, ModuleOp)]


def _import_block(block: Block, reasons: dict[Operation, str]) -> None:
    """Goes in program order, so a rule sees its operands' producers already imported.

    What a rule builds comes next, since it may hold ops that were in the replaced op's regions.
    """
    op = block.first_op
    while op is not None:
        previous = op.prev_op
        if (rule := rule_for(op)) is not None:
            try:
                values = _apply(rule, op)
            except Unsupported as refusal:
                reasons[op] = str(refusal)
                while (built := op.prev_op) is not None and built is not previous:
                    erase(built)
            else:
                _replace(op, values)
                op = block.first_op if previous is None else previous.next_op
                continue
        if is_native(op) or op.name.startswith(("affine.", "scf.")):
            for region in op.regions:
                for nested in region.blocks:
                    _import_block(nested, reasons)
        op = op.next_op


def _apply(rule: Rule, op: Operation) -> list[SSAValue | None]:
    """A rule makes static every size that it can, so a tensor may need its old type back."""
    builder = Builder.before(op)
    return [
        tensor.retyped(op, builder, value, type)
        if value is not None and isinstance(type, TensorType | UnrankedTensorType)
        else value
        for value, type in zip(rule(op, builder), op.result_types, strict=True)
    ]


def _use_canonical_sizes(function: FuncOp) -> None:
    """Replaces each `dim` by what stands for it, except where the two are asserted equal."""
    for op in [op for op in function.walk() if isinstance(op, DimOp)]:
        size = canonical(op.result)
        if size.variable is op.result or isinstance(size.variable, Dimension):
            continue
        for user in dict.fromkeys(use.operation for use in op.result.uses):
            if isinstance(user, IndexedOp):
                if not (isinstance(user, TestOp) and is_precondition(user)):
                    user.substitute({op.result: size})
            else:
                value = value_of(Builder.before(user), size)
                user.operands = [value if old is op.result else old for old in user.operands]


def _check_before_nests(function: FuncOp) -> None:
    if accesses := [op for op in function.walk() if isinstance(op, AccessOp)]:
        from irc.frontends.upstream.checks import hoist_checks  # Loads isl.

        hoist_checks(accesses)


def _replace(op: Operation, values: Sequence[SSAValue | None]) -> None:
    for result, value in zip(op.results, values, strict=True):
        if value is not None:
            result.replace_all_uses_with(value)
    erase(op)


def _is_unused(op: Operation) -> bool:
    return bool(op.results) and all(result.first_use is None for result in op.results)


def _is_removable(op: Operation) -> bool:
    if isinstance(op, DimOp):
        return not isinstance(op.source, BlockArgument) or not is_dynamic(op.source.type)
    if isinstance(op, ComputeOp):
        return all(nested.name != "cf.assert" for nested in op.walk())
    if op.name in VIEWS or op.name == "arith.constant" or isinstance(op, AllocOp | ToTensorOp):
        return True
    return is_native(op) and (op.name in SCALAR_OPS or op.has_trait(Pure))


def _remove_dead_ops(function: FuncOp, unused_before: Collection[Operation]) -> None:
    for op in reversed(list(function.walk())):
        if _is_unused(op) and op not in unused_before and _is_removable(op):
            erase(op)
