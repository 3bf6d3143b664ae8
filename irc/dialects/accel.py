"""`irc_accel`: work for the engines of an accelerator, which names no particular machine.

A scratchpad is a memory space, and a target's description gives its capacity. An instruction holds
the nest of loops that it stands for, so the program still means what it would in order. Each engine
runs its own queue of instructions in order, and only tokens keep one engine behind another.
"""

from __future__ import annotations

from xdsl.dialects.builtin import IntegerAttr, StringAttr
from xdsl.ir import Block, Dialect, Operation, Region, SSAValue
from xdsl.irdl import (
    IRDLOperation,
    irdl_op_definition,
    opt_prop_def,
    prop_def,
    region_def,
    traits_def,
)
from xdsl.traits import NoTerminator, RecursiveMemoryEffect

from irc.dialects.affine import AllocOp, ForOp, WriteLike
from irc.dialects.building import ops_of
from irc.dialects.device import DeviceOp
from irc.dialects.indexed import require

_ADDRESS_KEY, _HOST_KEY = "irc.address", "irc.on_host"


class RegionOp(IRDLOperation):
    """An op that runs its body once."""

    body = region_def("single_block")
    traits = traits_def(NoTerminator(), RecursiveMemoryEffect())

    def __init__(self, **words: str | None) -> None:
        properties = {key: StringAttr(word) for key, word in words.items() if word is not None}
        super().__init__(properties=properties, regions=[Region(Block())])

    def verify_(self) -> None:
        require(not self.body.block.args, "the body takes no arguments")


@irdl_op_definition
class LaunchOp(RegionOp):
    """What the accelerator runs while the host waits. Its scratchpads start undefined.

    irc_accel.launch { ... }
    """

    name = "irc_accel.launch"


class InstructionOp(RegionOp):
    """It holds a perfect nest that ends in its only write."""

    engine = opt_prop_def(StringAttr)

    @property
    def loops(self) -> list[ForOp]:
        loops, block = [], self.body.block
        while isinstance(loop := block.first_op, ForOp) and loop is block.last_op:
            loops.append(loop)
            block = loop.body.block
        return loops

    @property
    def statement(self) -> list[Operation]:
        return list([self, *self.loops][-1].regions[0].block.ops)

    @property
    def write(self) -> WriteLike:
        last = self.statement[-1]
        assert isinstance(last, WriteLike)
        return last


@irdl_op_definition
class DmaOp(InstructionOp):
    """An asynchronous copy. The subscripts give its strides, and an `else` its padding.

    irc_accel.dma on "load" { irc_affine.for ... { load ... else 0; store ... } }
    """

    name = "irc_accel.dma"

    def __init__(self, engine: str) -> None:
        super().__init__(engine=engine)

    def verify_(self) -> None:
        super().verify_()
        require(self.engine is not None, "expected an engine")
        _verify_nest(self)


@irdl_op_definition
class IntrinsicOp(InstructionOp):
    """One of the target's operations on whole tiles.

        irc_accel.intrinsic "gemm" on "compute" { irc_affine.for ... { ... } }

    Without a name and an engine, it asks `irc-tensorize` to find one for exactly these loops.
    """

    name = "irc_accel.intrinsic"
    intrinsic = opt_prop_def(StringAttr)

    def __init__(self, intrinsic: str | None = None, engine: str | None = None) -> None:
        super().__init__(intrinsic=intrinsic, engine=engine)

    def verify_(self) -> None:
        super().verify_()
        require((self.intrinsic is None) == (self.engine is None), "expected a name and an engine")
        _verify_nest(self)


class TokenOp(DeviceOp):
    source = prop_def(StringAttr)
    target = prop_def(StringAttr)

    def __init__(self, source: str, target: str) -> None:
        super().__init__(properties={"source": StringAttr(source), "target": StringAttr(target)})

    def verify_(self) -> None:
        require(self.source != self.target, "a token goes from one engine to another")


@irdl_op_definition
class PushOp(TokenOp):
    """Sends a token once the first engine has finished all that is in its queue so far.

    irc_accel.push "load" to "compute"
    """

    name = "irc_accel.push"


@irdl_op_definition
class PopOp(TokenOp):
    """Holds the second engine's later instructions until the next token comes from the first.

    irc_accel.pop "load" to "compute"
    """

    name = "irc_accel.pop"


def engines_in(op: Operation) -> set[str]:
    return {each.engine.data for each in ops_of(op, InstructionOp) if each.engine is not None}


def address_of(buffer: SSAValue) -> int | None:
    """Where a buffer starts in its scratchpad, in bytes, once it has been placed."""
    found = buffer.owner.attributes.get(_ADDRESS_KEY) if isinstance(buffer.owner, AllocOp) else None
    return found.value.data if isinstance(found, IntegerAttr) else None


def set_address(alloc: AllocOp, address: int) -> None:
    alloc.attributes[_ADDRESS_KEY] = IntegerAttr(address, 64)


def leave_on_host(stage: Operation, reason: str | None) -> None:
    """Records on a stage why no accelerator runs it."""
    if reason is not None:
        stage.attributes[_HOST_KEY] = StringAttr(reason)


def reason_for_host(stage: Operation) -> str | None:
    reason = stage.attributes.get(_HOST_KEY)
    return reason.data if isinstance(reason, StringAttr) else None


def _verify_nest(op: InstructionOp) -> None:
    *others, last = [None, *op.statement]
    is_flat = not any(other and (other.regions or not other.results) for other in others)
    require(is_flat and isinstance(last, WriteLike), "expected a perfect nest around one write")


IrcAccel = Dialect("irc_accel", [LaunchOp, DmaOp, IntrinsicOp, PushOp, PopOp])
