"""`irc_vta`: the calls of VTA's runtime API, standing in host loops.

Every address, size and stride counts elements of the memory that it refers to: a row of lanes for
`inp` and `acc`, and a square of them for `wgt`. A host buffer is a flat array of such elements.
"""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from itertools import count
from typing import Any, ClassVar, NamedTuple

from xdsl.dialects.builtin import ArrayAttr, IntegerAttr, MemRefType, StringAttr, UnitAttr, i8, i32
from xdsl.ir import Attribute, Block, Dialect, Region, SSAValue
from xdsl.irdl import (
    irdl_op_definition,
    operand_def,
    opt_prop_def,
    prop_def,
    region_def,
    traits_def,
    var_operand_def,
)
from xdsl.traits import NoTerminator

from irc.dialects.affine import ForOp, flag
from irc.dialects.building import op_around
from irc.dialects.device import DeviceOp
from irc.dialects.elements import element_of
from irc.dialects.indexed import IndexedOp, Lane, Subscript, require
from irc.dialects.names import is_loop_name
from irc.dialects.upstream.attributes import integer_list, integers_of
from irc.index import Index
from irc.wording import counted

MODULES = ("load", "compute", "store")
ELEMENTS = {"inp": i8, "wgt": i8, "acc": i32}
ALU_OPCODES = ("min", "max", "add", "shr")
HARDWARE_LOOPS = 2
DEFAULT_SIZES = (4, 15, 15, 18, 17)

Loops = Mapping[Any, int]
"""Variables and their extents, outermost first. A variable is a name or any other object."""


@irdl_op_definition
class LaunchOp(DeviceOp):
    """Collects the instructions of one stream, runs it, and waits until it has finished.

        irc_vta.launch { ... }
        irc_vta.launch config [5, 15, 16, 20, 18] { ... }

    Loops and branches in the body depend on constants alone. Scratchpads start undefined. For a
    build other than the default, `config` has its LOG_BLOCK and then the LOG sizes of its UOP,
    INP, WGT and ACC buffers.
    """

    name = "irc_vta.launch"
    config = opt_prop_def(ArrayAttr[IntegerAttr])
    body = region_def("single_block")
    traits = traits_def(NoTerminator())

    def __init__(self, sizes: tuple[int, ...] = DEFAULT_SIZES) -> None:
        config = None if sizes == DEFAULT_SIZES else integer_list(sizes)
        super().__init__(properties={"config": config}, regions=[Region(Block())])

    @property
    def sizes(self) -> tuple[int, ...]:
        return DEFAULT_SIZES if self.config is None else integers_of(self.config)

    def verify_(self) -> None:
        require(len(self.sizes) == len(DEFAULT_SIZES), "expected five numbers in the config")
        require(not self.body.block.args, "a launch's body takes no arguments")
        require(op_around(self, LaunchOp) is None, "a launch cannot hold another")


class TransferOp(IndexedOp, DeviceOp):
    """Its expressions are `offset`, `sram`, `x_size`, `y_size`, `x_stride`, and a load's pads."""

    FIXED_OPERANDS: ClassVar = 1
    EXPRESSIONS: ClassVar[int]
    buffer = operand_def(MemRefType)
    variables = var_operand_def()

    def _verify(self, element: Attribute) -> None:
        super().verify_()
        require(op_around(self, LaunchOp), "expected irc_vta.launch around it")
        require(
            len(self.indices) == self.EXPRESSIONS,
            f"expected {counted(self.EXPRESSIONS, 'expression')}",
        )
        require(element_of(self.buffer.type) == element, f"expected a buffer of {element}")


@irdl_op_definition
class LoadOp(TransferOp):
    """Copies rows of a host buffer into `inp`, `wgt` or `acc`, densely, with zeros around them.

        irc_vta.load %a[%k] to inp[0] size(4, 3) stride(8) pads(1, 1, 1, 0) : memref<64x16xi8>

    The size is the length of a row, then their number. The pads are left, top, right and bottom.
    """

    name = "irc_vta.load"
    EXPRESSIONS: ClassVar = 9
    memory = prop_def(StringAttr)

    def __init__(
        self,
        buffer: SSAValue,
        memory: str,
        offset: Subscript,
        x_size: Subscript,
        y_size: Subscript,
        x_stride: Subscript,
        pads: Sequence[Subscript],
        sram: Subscript,
    ) -> None:
        indices = [offset, sram, x_size, y_size, x_stride, *pads]
        super().__init__([buffer], indices, memory=StringAttr(memory))

    def verify_(self) -> None:
        require(self.memory.data in ELEMENTS, "expected the memory inp, wgt or acc")
        self._verify(ELEMENTS[self.memory.data])


@irdl_op_definition
class StoreOp(TransferOp):
    """Copies the low byte of each lane of some accumulators to rows of a host buffer.

    irc_vta.store acc[0] to %c[%k * 196] size(98, 8) stride(196) : memref<16x14x14x16xi8>
    """

    name = "irc_vta.store"
    EXPRESSIONS: ClassVar = 5

    def __init__(
        self,
        buffer: SSAValue,
        offset: Subscript,
        x_size: Subscript,
        y_size: Subscript,
        x_stride: Subscript,
        sram: Subscript,
    ) -> None:
        super().__init__([buffer], [offset, sram, x_size, y_size, x_stride])

    @property
    def written(self) -> tuple[SSAValue, ...]:
        return (self.buffer,)

    def verify_(self) -> None:
        self._verify(i8)


class KernelLoop(NamedTuple):
    """`factors` is what one step of the loop adds to each address."""

    name: str
    extent: int
    factors: tuple[int, ...]


class KernelOp(IndexedOp, DeviceOp):
    """A kernel of micro-ops. Its expressions are its addresses where all its loops are at 0."""

    variables = var_operand_def()
    loop_names = prop_def(ArrayAttr[StringAttr])
    loop_extents = prop_def(ArrayAttr[IntegerAttr])
    loop_factors = prop_def(ArrayAttr[IntegerAttr])
    hardware_count = prop_def(IntegerAttr)

    def __init__(
        self,
        loops: Loops,
        uop_loops: Loops,
        addresses: Iterable[Subscript],
        **properties: Attribute | None,
    ) -> None:
        bases, described = split_kernel(loops, uop_loops, map(Index.of, addresses))
        super().__init__([], bases, (), (), **described, **properties)

    @property
    def roles(self) -> tuple[str, ...]:
        """What each address is: the first few of `dst`, `src` and `wgt`."""
        raise NotImplementedError

    @property
    def all_loops(self) -> list[KernelLoop]:
        factors, step = integers_of(self.loop_factors), len(self.roles)
        pairs = zip(self.loop_names, integers_of(self.loop_extents), strict=True)
        return [
            KernelLoop(name.data, extent, factors[n * step : (n + 1) * step])
            for n, (name, extent) in enumerate(pairs)
        ]

    @property
    def loops(self) -> list[KernelLoop]:
        """Those that the hardware counts."""
        return self.all_loops[: self.hardware_count.value.data]

    @property
    def uop_loops(self) -> list[KernelLoop]:
        """Those inside them, which are written out as micro-ops."""
        return self.all_loops[self.hardware_count.value.data :]

    @property
    def addresses(self) -> list[Index]:
        """One for each role, over the host's variables and the names of the kernel's loops."""
        return [
            base + Index({loop.name: loop.factors[n] for loop in self.all_loops})
            for n, base in enumerate(self.indices)
        ]

    def verify_(self) -> None:
        super().verify_()
        require(op_around(self, LaunchOp), "expected irc_vta.launch around it")
        require(len(self.indices) == len(self.roles), f"expected {', '.join(self.roles)}")
        names = [name.data for name in self.loop_names]
        require(len(self.loop_extents) == len(names), "expected an extent for each loop")
        factors = len(names) * len(self.roles)
        require(len(self.loop_factors) == factors, f"expected {factors} factors")
        require(names == _names_for(names), "expected a name of its own for each loop")
        is_few = 0 <= self.hardware_count.value.data <= min(HARDWARE_LOOPS, len(names))
        require(is_few, f"the hardware counts at most {HARDWARE_LOOPS} loops")
        require(all(loop.extent > 0 for loop in self.all_loops), "expected positive extents")


def split_kernel(
    loops: Loops, uop_loops: Loops, addresses: Iterable[Index]
) -> tuple[list[Index], dict[str, Attribute]]:
    """The expressions and the properties of a kernel."""
    every, addresses = {**loops, **uop_loops}, list(addresses)
    factors = [address.stride(variable) for variable in every for address in addresses]
    require(None not in factors, "an address must be linear in the kernel's loops")
    return [address.substitute(dict.fromkeys(every, 0)) for address in addresses], {
        "loop_names": ArrayAttr(map(StringAttr, _names_for(every))),
        "loop_extents": integer_list(every.values()),
        "loop_factors": integer_list(factor or 0 for factor in factors),
        "hardware_count": IntegerAttr(len(loops), 64),
    }


def _names_for(variables: Iterable[object]) -> list[str]:
    names: list[str] = []
    for variable in variables:
        loop = variable.owner.parent_op() if isinstance(variable, SSAValue) else None
        wish = loop.label if isinstance(loop, ForOp) else variable
        stem = wish if isinstance(wish, str) and is_loop_name(wish) else "i"
        taken = {*names, *map(str, Lane), "mod", "floordiv", "ceildiv"}
        names.append(next(name for n in count() if (name := f"{stem}{n or ''}") not in taken))
    return names


@irdl_op_definition
class GemmOp(KernelOp):
    """In each step, adds the product of an input and a weight to an accumulator, or zeroes it.

        irc_vta.gemm loops [y: 7, x: 3] uops [c: 4] dst[c * 7 + y] src[y + x] wgt[c * 3 + x]
        irc_vta.gemm reset loops [p: 28] dst[%t * 28 + p]

    The hardware counts the `loops`, two at most. Inside them run the `uops`, with a micro-op for
    each iteration. Two steps that write the same accumulator must be three or more apart.
    """

    name = "irc_vta.gemm"
    reset = opt_prop_def(UnitAttr)

    def __init__(
        self,
        reset: bool,
        loops: Loops,
        uop_loops: Loops,
        dst: Subscript,
        src: Subscript = 0,
        wgt: Subscript = 0,
    ) -> None:
        super().__init__(loops, uop_loops, [dst] if reset else [dst, src, wgt], reset=flag(reset))

    @property
    def roles(self) -> tuple[str, ...]:
        return ("dst",) if self.reset is not None else ("dst", "src", "wgt")


@irdl_op_definition
class AluOp(KernelOp):
    """In each step, combines an accumulator with another, or with an immediate.

        irc_vta.alu add loops [c: 4, p: 196] dst[c * 196 + p] src[c + 784]
        irc_vta.alu shr imm 8 loops [p: 784] dst[p]

    It has `min`, `max`, `add` and `shr`, which shifts left by a negative count.
    """

    name = "irc_vta.alu"
    opcode = prop_def(StringAttr)
    immediate = opt_prop_def(IntegerAttr)

    def __init__(
        self,
        opcode: str,
        immediate: int | None,
        loops: Loops,
        uop_loops: Loops,
        dst: Subscript,
        src: Subscript = 0,
    ) -> None:
        """With an immediate, the instruction's source is `dst`, whatever `src` is."""
        super().__init__(
            loops,
            uop_loops,
            [dst, src] if immediate is None else [dst],
            opcode=StringAttr(opcode),
            immediate=None if immediate is None else IntegerAttr(immediate, 64),
        )

    @property
    def roles(self) -> tuple[str, ...]:
        return ("dst", "src") if self.immediate is None else ("dst",)

    def verify_(self) -> None:
        super().verify_()
        require(self.opcode.data in ALU_OPCODES, f"expected one of {', '.join(ALU_OPCODES)}")


class TokenOp(DeviceOp):
    source = prop_def(StringAttr)
    target = prop_def(StringAttr)

    def __init__(self, source: str, target: str) -> None:
        super().__init__(properties={"source": StringAttr(source), "target": StringAttr(target)})

    def verify_(self) -> None:
        require(op_around(self, LaunchOp), "expected irc_vta.launch around it")
        ends = {self.source.data, self.target.data}
        is_queue = ends in ({"load", "compute"}, {"compute", "store"})
        require(is_queue, "a token passes between compute and either load or store")


@irdl_op_definition
class PushOp(TokenOp):
    """Sends a token, once the first module has finished all that it has been given so far.

    irc_vta.push load to compute
    """

    name = "irc_vta.push"


@irdl_op_definition
class PopOp(TokenOp):
    """Makes the second module wait for a token before its next instruction.

    irc_vta.pop load to compute
    """

    name = "irc_vta.pop"


IrcVta = Dialect("irc_vta", [LaunchOp, LoadOp, StoreOp, GemmOp, AluOp, PushOp, PopOp])
