"""Checks that a module is well formed, with an error at the op that is not."""

from __future__ import annotations

from math import prod

from xdsl.dialects.builtin import MemRefType, NoneAttr, UnregisteredOp
from xdsl.dialects.func import CallOp, FuncOp
from xdsl.ir import Attribute, Operation, SSAValue
from xdsl.traits import IsolatedFromAbove, IsTerminator, NoTerminator, SymbolTable
from xdsl.utils.exceptions import DiagnosticException

from irc.analysis.buffers import root_of, written_roots
from irc.analysis.calls import verify_call, verify_kernel
from irc.analysis.launches import check_launch
from irc.analysis.loops import is_defined_in, loops_around
from irc.dialects.affine import ForOp, LoopKind, ToTensorOp
from irc.dialects.building import error_at, ops_in
from irc.dialects.device import DeviceOp
from irc.dialects.elements import ELEMENT_TYPES, dtype_of, element_of, shape_of
from irc.dialects.gpu import LaunchOp
from irc.dialects.indexed import AccessOp
from irc.dialects.kernels import is_kernel, kernel_of
from irc.dialects.scalars import SCALAR_OPS
from irc.limits import MAX_BUFFER_BYTES, MAX_RANK

_ARITHMETIC = {*SCALAR_OPS, "irc_vector.map", "irc_vector.fma", "irc_vector.splat"}


def verify(module: Operation) -> None:
    """Checks types, ranks, dominance, limits, static bounds, and the kinds of loops."""
    _verify_structure(module, set(), set())
    frozen: set[SSAValue] = set()
    for op in ops_in(module):
        if isinstance(op, AccessOp):
            _verify_access(op, frozen)
        elif isinstance(op, FuncOp) and is_kernel(op):
            verify_kernel(op)
        elif isinstance(op, CallOp) and (kernel := kernel_of(op)):
            verify_call(op, kernel, frozen)
        elif isinstance(op, LaunchOp):
            check_launch(op)
        elif isinstance(op, DeviceOp):
            for buffer in op.written:
                _verify_is_writable(op, buffer, frozen)
        elif isinstance(op, ToTensorOp):
            _verify_is_final(op)
            frozen.add(root_of(op.source))
        elif isinstance(op, ForOp) and op.kind is not LoopKind.SERIAL:
            from irc.analysis.loop_kinds import check_kind  # Loads isl, which upstream IR can skip.

            check_kind(op, op.kind)


def _verify_structure(op: Operation, visible: set[SSAValue], sound: set[object]) -> None:
    """`sound` has the forms of arithmetic that have passed, since most recur many times."""
    for number, operand in enumerate(op.operands):
        if operand not in visible:
            name = f"%{operand.name_hint}" if operand.name_hint else f"operand {number}"
            raise error_at(op, f"the definition of {name} does not dominate this use")
    if op.name in _ARITHMETIC and not op.regions:
        entries = (*op.properties.items(), None, *op.attributes.items())
        if (form := (type(op), op.operand_types, op.result_types, entries)) in sound:
            return
        sound.add(form)
    arguments = (value for region in op.regions for block in region.blocks for value in block.args)
    for value in (*op.results, *arguments):
        _verify_type(op, value.type)
    if op.regions:
        # Before the ops inside, since a call looks its callee up in that block.
        holds_symbols = op.has_trait(SymbolTable, value_if_unregistered=False)
        if holds_symbols and len(op.regions[0].blocks) != 1:
            raise error_at(op, f"the body of '{op.name}' must be one block")
        isolated = op.has_trait(IsolatedFromAbove, value_if_unregistered=False)
        _verify_regions(op, set() if isolated else visible, sound)
    try:
        op.verify_()
    except DiagnosticException as problem:
        raise error_at(op, f"'{op.name}': {' '.join(str(problem).split())}") from None


def _verify_regions(op: Operation, visible: set[SSAValue], sound: set[object]) -> None:
    for region in op.regions:
        defined = [value for block in region.blocks for value in block.args]
        results = [value for b in region.blocks for inner in b.ops for value in inner.results]
        # Only straight-line code is ever compiled, so other regions may use values in any order.
        ordered = len(region.blocks) == 1 and not isinstance(op, UnregisteredOp)
        visible.update(defined if ordered else defined + results)
        for block in region.blocks:
            for inner in block.ops:
                _verify_structure(inner, visible, sound)
                visible.update(inner.results)
                if inner.next_op and inner.has_trait(IsTerminator, value_if_unregistered=False):
                    raise error_at(inner, f"'{inner.name}' must be the last op of its block")
            last = block.last_op
            if not op.has_trait(NoTerminator) and not (last and last.has_trait(IsTerminator)):
                raise error_at(last or op, f"the body of '{op.name}' ends without a terminator")
        visible.difference_update(defined + results)


def _verify_type(op: Operation, type: Attribute) -> None:
    shape = shape_of(type)
    if len(shape) > MAX_RANK:
        raise error_at(op, f"a rank of {len(shape)} is over the limit of {MAX_RANK}")
    supported = element_of(type) in ELEMENT_TYPES
    if shape and supported:
        size = prod(n for n in shape if n > 0) * dtype_of(type).itemsize
        if size > MAX_BUFFER_BYTES:
            raise error_at(op, f"{type} takes {size} bytes, over the limit of {MAX_BUFFER_BYTES}")
    if op.name.startswith("irc_") and not (supported and _is_plain(type)):
        raise error_at(op, f"'{op.name}' does not support the type {type}")


def _is_plain(type: Attribute) -> bool:
    """Whether `type` has a row-major layout."""
    return not isinstance(type, MemRefType) or isinstance(type.layout, NoneAttr)


def _verify_is_final(op: ToTensorOp) -> None:
    """A loop that writes a buffer from outside it would go on to change the tensor."""
    root = root_of(op.source)
    for loop in loops_around(op):
        if not is_defined_in(root, loop) and root in written_roots(loop):
            raise error_at(op, "a later iteration writes this buffer again")


def _verify_access(op: AccessOp, frozen: set[SSAValue]) -> None:
    from irc.analysis.bounds import verify_bounds

    type = op.source.type
    if not _is_plain(type):
        raise error_at(op, f"'{op.name}' does not support the type {type}")
    if op.WRITES:
        _verify_is_writable(op, op.source, frozen)
    verify_bounds(op)


def _verify_is_writable(op: Operation, buffer: SSAValue, frozen: set[SSAValue]) -> None:
    if not isinstance(root_of(buffer).type, MemRefType):
        raise error_at(op, "cannot write to a buffer that comes from a tensor")
    if root_of(buffer) in frozen:
        raise error_at(op, "cannot write to a buffer that has become a tensor")
