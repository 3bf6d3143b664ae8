"""Where a buffer is allocated, and where it is freed."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import takewhile

from xdsl.dialects.builtin import (
    DYNAMIC_INDEX,
    MemRefType,
    TensorType,
)
from xdsl.dialects.func import FuncOp
from xdsl.ir import Attribute, Block, Operation, SSAValue
from xdsl.traits import IsTerminator

from irc.analysis.loops import ancestors
from irc.dialects.affine import AllocOp
from irc.dialects.building import Builder
from irc.dialects.elements import ELEMENT_TYPES, bytes_of, element_of, memref_of, shape_of
from irc.frontends.export.ops import Rule, segments, upstream
from irc.syntax.registry import is_own
from irc.targets.cpu import LARGEST_STACK_BUFFER, STACK_BUDGET

_SERIAL = ("affine.for", "affine.if", "scf.for", "scf.if")


def _alloc(op: AllocOp, builder: Builder) -> list[SSAValue]:
    """A small buffer goes to the start of its function, so that no loop grows the stack."""
    type = memref_of(element_of(op.result.type), shape_of(op.result.type))
    is_local, function = not _escapes(op.result, builder.block), _serial_function(op)
    on_stack = is_local and function is not None and _fits_stack(type, function)
    if on_stack and function is not None:
        builder = Builder.at_start(function.body.blocks[0], op.location)
    name, sizes = "memref.alloca" if on_stack else "memref.alloc", segments(len(op.operands), 0)
    buffer = builder.value(upstream(name, op.operands, [type], operandSegmentSizes=sizes))
    if is_local and not on_stack:
        last = builder.block.last_op
        end = last if last is not None and _ends_block(last) else None
        Builder(builder.block, op.location, end).insert(upstream("memref.dealloc", [buffer]))
    return [in_place_of(op, buffer)]


def _ends_block(op: Operation) -> bool:
    return op.next_op is None and op.has_trait(IsTerminator, value_if_unregistered=True)


def _escapes(buffer: SSAValue, block: Block) -> bool:
    """Whether the buffer may outlive `block`, or is freed by hand."""
    return any(
        _ends_block(user)
        or user.name == "memref.dealloc"
        or block.find_ancestor_op_in_block(user) is None
        for user in _users_of_aliases(buffer)
    )


def _users_of_aliases(buffer: SSAValue) -> Iterator[Operation]:
    """Any op may give back the memory that it takes, as a result."""
    pending, seen = [buffer], set[Operation]()
    while pending:
        for user in {use.operation for use in pending.pop().uses} - seen:
            seen.add(user)
            pending += [value for value in user.results if _may_alias(value.type)]
            yield user


def _may_alias(type: Attribute) -> bool:
    return element_of(type) not in ELEMENT_TYPES or isinstance(type, MemRefType | TensorType)


def _serial_function(op: Operation) -> FuncOp | None:
    """The function around `op`, unless threads or a foreign op stand between them."""
    outer = next(parent for parent in ancestors(op) if parent.name not in _SERIAL)
    return outer if isinstance(outer, FuncOp) else None


def _fits_stack(type: Attribute, function: FuncOp) -> bool:
    if DYNAMIC_INDEX in shape_of(type) or bytes_of(type) > LARGEST_STACK_BUFFER:
        return False
    hoisted = takewhile(lambda op: op.name == "memref.alloca", function.body.blocks[0].ops)
    taken = sum(bytes_of(t) for op in hoisted for t in op.result_types if _is_sized(t))
    return taken + bytes_of(type) <= STACK_BUDGET


def _is_sized(type: Attribute) -> bool:
    return element_of(type) in ELEMENT_TYPES and DYNAMIC_INDEX not in shape_of(type)


def in_place_of(op: Operation, buffer: SSAValue) -> SSAValue:
    """irc's ops take a buffer in any memory space. Other users get the type that they had."""
    (old,) = op.results
    foreign = [use for use in old.uses if not is_own(use.operation.name)]
    if foreign and buffer.type != old.type:
        cast = Builder.before(op).value(upstream("memref.memory_space_cast", [buffer], [old.type]))
        for use in foreign:
            use.operation.operands[use.index] = cast
    return buffer


RULES: dict[type[Operation], Rule] = {AllocOp: _alloc}
