"""What a kernel and its calls promise each other."""

from __future__ import annotations

from collections.abc import Container

from xdsl.dialects.builtin import MemRefType, StringAttr, TensorType
from xdsl.dialects.func import CallOp, FuncOp
from xdsl.ir import BlockArgument, SSAValue

from irc.analysis.buffers import is_buffer, is_weight, root_of, written_roots
from irc.analysis.loops import owner_of
from irc.dialects.affine import AllocOp
from irc.dialects.building import error_at
from irc.dialects.elements import ELEMENT_TYPES, is_dynamic
from irc.dialects.kernels import is_kernel, is_weight_parameter


def is_called(function: FuncOp) -> bool:
    ops = function.parent.ops if function.parent else ()
    others = (op for op in ops if op is not function and not is_kernel(op))
    calls = (op for other in others for op in other.walk() if isinstance(op, CallOp))
    return any(call.callee.root_reference == function.sym_name for call in calls)


def verify_kernel(kernel: FuncOp) -> None:
    is_private = kernel.sym_visibility == StringAttr("private")
    if not is_private or len(kernel.body.blocks) != 1 or kernel.function_type.outputs:
        raise error_at(kernel, "a kernel is a private function with one block and no results")
    if not all(isinstance(a.type, MemRefType) or a.type in ELEMENT_TYPES for a in kernel.args):
        raise error_at(kernel, "a kernel takes only buffers and scalars")
    for op in kernel.walk():
        if isinstance(op, CallOp):
            raise error_at(op, "a kernel cannot call a function")
        for value in kernel.args if op is kernel else op.results:
            if isinstance(value.type, TensorType) or is_dynamic(value.type):
                raise error_at(op, f"a kernel's buffers have static shapes, unlike {value.type}")


def verify_call(call: CallOp, kernel: FuncOp, frozen: Container[SSAValue]) -> None:
    """What the kernel writes must be apart from all else that it is given, and not be `frozen`."""
    name = f"@{kernel.sym_name.data}"
    if call.operand_types != tuple(value.type for value in kernel.args):
        raise error_at(call, f"{name} has the type {kernel.function_type}")
    written = written_roots(kernel)
    roots = {n: root_of(value) for n, value in enumerate(call.operands) if is_buffer(value)}
    for number, root in roots.items():
        what = f"argument {number} of {name}"
        if is_weight_parameter(kernel.args[number]) and not is_weight(root):
            raise error_at(call, f"{what} must be a constant")
        if kernel.args[number] not in written:
            continue
        if not isinstance(root.type, MemRefType) or root in frozen:
            raise error_at(call, f"{what} is written, so it cannot be a tensor's memory")
        for other in (n for n in roots if n != number and _may_overlap(root, roots[n])):
            raise error_at(call, f"{what} is written, and may overlap argument {other}")


def _may_overlap(a: SSAValue, b: SSAValue) -> bool:
    owners = [owner_of(root) for root in (a, b) if isinstance(root.type, MemRefType)]
    if a is b or not all(isinstance(owner, AllocOp | FuncOp) for owner in owners):
        return True
    are_arguments = isinstance(a, BlockArgument) and isinstance(b, BlockArgument)
    return are_arguments and isinstance(owners[0], FuncOp) and is_called(owners[0])
