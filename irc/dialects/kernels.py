"""Kernels: private functions that hold a few stages, and whose calls are not inlined.

    func.call @conv(%x, %w, %y) {irc.name = "conv_3", irc.stages = {conv = "conv_3"}} : ...
    func.func private @conv(%x: ..., %w: ... {irc.weight}, %y: ...) attributes {irc.kernel}

Each call stands for a copy of the stages. `irc.stages` has the names that they have in that copy.
"""

from __future__ import annotations

from collections.abc import Mapping

from xdsl.dialects.builtin import DictionaryAttr, StringAttr
from xdsl.dialects.func import CallOp, FuncOp
from xdsl.ir import BlockArgument, Operation, SSAValue

from irc.dialects.building import ops_in

KERNEL_KEY, WEIGHT_KEY = "irc.kernel", "irc.weight"
_NAME_KEY, _STAGES_KEY = "irc.name", "irc.stages"


def is_kernel(op: Operation | None) -> bool:
    return isinstance(op, FuncOp) and KERNEL_KEY in op.attributes


def kernel_of(op: Operation) -> FuncOp | None:
    """The kernel that `op` calls, if it is such a call."""
    if not isinstance(op, CallOp):
        return None
    caller: Operation | None = op
    while caller is not None and not isinstance(caller, FuncOp):
        caller = caller.parent_op()
    for other in caller.parent.ops if caller and caller.parent else ():
        if isinstance(other, FuncOp) and other.sym_name.data == op.callee.string_value():
            return other if is_kernel(other) and other.body.blocks else None
    return None


def kernel_calls(scope: Operation) -> dict[CallOp, FuncOp]:
    """The calls of kernels in `scope`, in order, each with its kernel."""
    calls = (op for op in ops_in(scope) if isinstance(op, CallOp))
    return {call: kernel for call in calls if (kernel := kernel_of(call))}


def is_weight_parameter(value: SSAValue) -> bool:
    """Whether every call of a kernel gives a constant for this parameter."""
    kernel = value.owner.parent_op() if isinstance(value, BlockArgument) else None
    if not isinstance(kernel, FuncOp) or not is_kernel(kernel) or kernel.arg_attrs is None:
        return False
    assert isinstance(value, BlockArgument)
    return any(WEIGHT_KEY in each.data for each in kernel.arg_attrs.data[value.index :][:1])


def unmark(function: FuncOp) -> None:
    """Makes an ordinary function of a kernel."""
    if function.attributes.pop(KERNEL_KEY, None) is not None:
        function.arg_attrs = None


def name_copy(call: CallOp, name: str, stages: Mapping[str, str]) -> None:
    call.attributes[_NAME_KEY] = StringAttr(name)
    if any(old != new for old, new in stages.items()):
        names = {old: StringAttr(new) for old, new in stages.items()}
        call.attributes[_STAGES_KEY] = DictionaryAttr(names)


def name_of_copy(call: CallOp) -> str:
    name = call.attributes.get(_NAME_KEY)
    return name.data if isinstance(name, StringAttr) else call.callee.string_value()


def stage_in_copy(call: CallOp, stage: str) -> str:
    """What `call` names a stage of its kernel. One such as `conv.cache` follows its origin."""
    names = call.attributes.get(_STAGES_KEY)
    known = names.data if isinstance(names, DictionaryAttr) else {}
    origins = (old for old in known if stage == old or stage.startswith((f"{old}.", f"{old}_")))
    origin = max(origins, key=len, default=None)
    if origin is None or not isinstance(new := known[origin], StringAttr):
        return stage
    return new.data + stage.removeprefix(origin)
