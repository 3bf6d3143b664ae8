"""Turning `irc_accel` into the calls of VTA's runtime.

An instruction becomes one call for each shape that it takes, such as those at an image's borders.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import takewhile
from operator import floordiv

from xdsl.dialects import arith
from xdsl.dialects.builtin import StringAttr, i8
from xdsl.ir import SSAValue

from irc.analysis.buffers import root_of, space_of
from irc.analysis.executions import Point, cases_of, executions, point_of, require_fixed
from irc.analysis.instructions import describe_statement, is_regular, match_intrinsic, route_of
from irc.analysis.loops import ancestors, is_defined_in, is_inside
from irc.analysis.patterns import (
    Dimension,
    Extent,
    as_rows,
    dimensions_of,
    extents_of,
    is_one_to_one,
    merged,
    one_row,
    position,
)
from irc.dialects import accel, vta
from irc.dialects.affine import AllocOp, ForOp, LoadOp, LoopKind
from irc.dialects.building import Builder, erase, error_at, ops_of
from irc.dialects.elements import constant_of, dtype_of, element_of, shape_of
from irc.dialects.indexed import AccessOp
from irc.dialects.names import fresh_name
from irc.index import Index
from irc.targets.vta import Vta
from irc.targets.vta_engines import ALU_OPS, MOST_PADDING, accelerator_of, immediates_of
from irc.transforms.editing import build_nest, only_if, remove_dead_ops

_ONE = Dimension("once", (1, 1), 1)


def lower_to_vta(launch: accel.LaunchOp, machine: Vta) -> None:
    for alloc in ops_of(launch, AllocOp):
        space = space_of(alloc.result) or ""
        if (wanted := vta.ELEMENTS.get(space)) != element_of(alloc.result.type):
            raise error_at(
                alloc, f"a buffer in '{space}' holds {wanted}, unlike {alloc.result.type}"
            )
    require_fixed(launch)
    shapes: dict[accel.InstructionOp, dict[Point, tuple[Extent, ...]]] = {
        op: {} for op in ops_of(launch, accel.InstructionOp)
    }
    nests = {op: (op.loops, _source_of(op)) for op in shapes}
    for op, values in executions(launch, accel.InstructionOp):
        shapes[op][point_of(values)] = extents_of(*nests[op], values)
    for op, found in shapes.items():
        for extents, conditions in cases_of(op, launch, found):
            if all(extent.whole for extent in extents):
                _Instruction(op, extents, machine).emit(
                    only_if(conditions, Builder.before(op), "is_case")
                )
        erase(op)
    for token in ops_of(launch, accel.TokenOp):
        kind = vta.PushOp if isinstance(token, accel.PushOp) else vta.PopOp
        Builder.before(token).insert(kind(token.source.data, token.target.data))
        erase(token)
    for loop in ops_of(launch, ForOp):
        loop.set_kind(LoopKind.SERIAL)
    builder = Builder.before(launch)
    builder.inside(lowered := builder.insert(vta.LaunchOp(machine.sizes))).move(
        launch.body.block.ops
    )
    erase(launch)
    remove_dead_ops(lowered)


class _Instruction:
    """One shape of an instruction. Its numbers count the elements of VTA's memories."""

    def __init__(self, op: accel.InstructionOp, extents: Sequence[Extent], machine: Vta) -> None:
        self.op, self.machine = op, machine
        self.launch = next(outer for outer in ancestors(op) if isinstance(outer, accel.LaunchOp))
        self.extents = dict(zip(op.loops, extents, strict=True))

    def emit(self, builder: Builder) -> None:
        if isinstance(self.op, accel.DmaOp):
            self._transfer(builder)
        else:
            self._kernel(builder)

    def _lanes(self, access: AccessOp) -> int:
        memory = self.machine.memories[space_of(root_of(access.source)) or ""]
        return memory.element_bytes // dtype_of(access.source.type).itemsize

    def _address(self, access: AccessOp, lanes: int, skips_border: bool = False) -> Index:
        corner = {
            loop.variable: e.first + e.before * skips_border for loop, e in self.extents.items()
        }
        start = position(access).substitute(corner)
        if space_of(root := root_of(access.source)) in vta.ELEMENTS:
            if not is_defined_in(root, self.launch):
                raise error_at(access, "a buffer in a scratchpad must be allocated in its launch")
            if (address := accel.address_of(root)) is None:
                raise error_at(access, "this buffer has no address; run irc-allocate-scratchpads")
            start += address // dtype_of(root.type).itemsize
        if start % lanes != Index():
            raise error_at(access, f"VTA needs this access to start at a multiple of {lanes}")
        return start // lanes

    def _in_elements(self, dims: Sequence[Dimension], lanes: Sequence[int]) -> list[Dimension]:
        """With strides that count the elements of each access's memory."""
        found = []
        for dim in (dim for dim in dims if dim.whole > 1):
            for stride, size in zip(dim.strides, lanes, strict=True):
                if stride % size:
                    step = f"loop '{dim.name}' steps by {stride}"
                    raise error_at(self.op, f"VTA works on whole, aligned runs of {size}: {step}")
            found.append(replace(dim, strides=tuple(map(floordiv, dim.strides, lanes))))
        return found

    # Transfers

    def _transfer(self, builder: Builder) -> None:
        op, write = self.op, self.op.write
        load, route = _source_of(op), route_of(write, accelerator_of(self.machine))
        if load is None or route is None or not is_regular(op.loops, [load, write]):
            raise error_at(op, f"VTA has no DMA for `{describe_statement(write)}` in these loops")
        self._require_engine(route.engine)
        far, near = (write, load) if route.target is None else (load, write)
        if far is write and element_of(write.source.type) != i8:
            reason = "narrow the value to i8, or use `split_bytes`"
            raise error_at(write, f"VTA stores only the low byte of an accumulator: {reason}")
        lanes = self._lanes(near)
        dims = dimensions_of([*self.extents], [*self.extents.values()], (far, near))
        if not is_one_to_one(dims, (far, near).index(write)):
            raise error_at(op, "this copy may write an element twice, and DMA keeps no order")
        if is_border := not all(dim.inside for dim in dims):
            dims = [Dimension(dim.name, dim.strides[1:] * 2, dim.whole) for dim in dims]
        outer, rows, row = self._as_rows(dims, lanes)
        offset = None if is_border else self._address(far, lanes, skips_border=True)
        copy = _Copy(far.source, route.target, rows, row)
        copy.emit(builder, outer, offset, self._address(near, lanes))

    def _as_rows(
        self, dims: Sequence[Dimension], lanes: int
    ) -> tuple[list[Dimension], Dimension, Dimension]:
        """The loops that the host must run, and then the rows and the row of each transfer."""
        outer = merged(sorted(dims, key=lambda dim: -dim.strides[1]))
        run = outer.pop() if outer and outer[-1].strides == (1, 1) else _ONE
        counts = (run.inside, run.before, run.after)
        if any(count % lanes for count in counts):
            raise error_at(self.op, f"VTA copies only whole, aligned runs of {lanes} elements")
        run = Dimension(run.name, (1, 1), *(count // lanes for count in counts))
        outer, rows, row = as_rows([*self._in_elements(outer, (lanes, lanes)), run])
        is_far = rows.strides[0] not in self.machine.formats["transfer"]["x_stride"].values
        if is_far or max(row.before, row.after) > MOST_PADDING:
            return [*outer, rows], one_row(row), row
        return outer, rows, row

    # Kernels

    def _kernel(self, builder: Builder) -> None:
        op = self.op
        assert isinstance(op, accel.IntrinsicOp)
        name = op.intrinsic.data if op.intrinsic else ""
        found = match_intrinsic(op.loops, op.write, accelerator_of(self.machine), name)
        if found is None or not all(is_inside(a, op) for a in found.accesses.values()):
            raise error_at(op, f"this is not VTA's intrinsic '{name}'")
        self._require_engine(found.intrinsic.engine)
        accesses = [found.accesses[port] for port in ("out", "a", "b") if port in found.accesses]
        width = shape_of(accesses[-1].source.type)[-1]
        if name == "gemm" and width != self.machine.block:
            raise error_at(op, f"VTA's weights have rows of {self.machine.block}, not of {width}")
        lanes = [*map(self._lanes, accesses)]
        extents = {loop: e for loop, e in self.extents.items() if loop not in found.loops.values()}
        dims = self._in_elements(dimensions_of([*extents], [*extents.values()], accesses), lanes)
        if name == "reset":
            dims = [dim for dim in dims if dim.strides[0]]
        if name != "gemm" and _are_independent(dims, accesses):
            # Then the hardware may count the longest loops.
            dims = merged(sorted(dims, key=lambda dim: -dim.strides[0]))
            dims.sort(key=lambda dim: -dim.inside)
        elif name == "reset":
            raise error_at(op, "VTA cannot fill a tile in loops that may reach an element twice")
        else:
            dims = merged(dims)
        counts: dict[str, int] = {}
        for dim in dims:
            counts[fresh_name(dim.name, counts)] = dim.inside
        addresses = [
            self._address(access, lanes[n])
            + Index({loop: dim.strides[n] for loop, dim in zip(counts, dims, strict=True)})
            for n, access in enumerate(accesses)
        ]
        forwards = [*takewhile(lambda dim: min(dim.strides) >= 0, dims[: vta.HARDWARE_LOOPS])]
        loops = dict(list(counts.items())[: len(forwards)])
        shape = loops, {loop: count for loop, count in counts.items() if loop not in loops}
        constants = [
            int(known) for value in found.constants if (known := constant_of(value)) is not None
        ]
        if name in ("gemm", "reset"):
            builder.insert(vta.GemmOp(name == "reset", *shape, *addresses))
            name, constants = "addi", [constant for constant in constants if constant]
        elif not constants:
            builder.insert(vta.AluOp(ALU_OPS[name].opcode, None, *shape, *addresses))
        name = name.removesuffix(".immediate")
        for constant in constants:
            if (immediates := immediates_of(name, constant)) is None:
                raise error_at(op, f"{constant} is too wide for the immediate of VTA's {name}")
            for immediate in immediates:
                builder.insert(vta.AluOp(ALU_OPS[name].opcode, immediate, *shape, addresses[0]))

    def _require_engine(self, engine: str) -> None:
        if self.op.engine != StringAttr(engine):
            raise error_at(self.op, f"VTA runs this instruction on '{engine}'")


def _source_of(dma: accel.InstructionOp) -> LoadOp | None:
    """The load whose value an instruction writes, after any conversions."""
    op = dma.write.value.owner
    while isinstance(op, arith.TruncIOp):
        op = op.input.owner
    return op if isinstance(op, LoadOp) and is_inside(op, dma) else None


def _are_independent(dims: Sequence[Dimension], accesses: Sequence[AccessOp]) -> bool:
    """Whether each step of the ALU has an accumulator to itself, which no other step reads."""
    out, *others = accesses
    shared = (other for other in others if root_of(other.source) is root_of(out.source))
    return is_one_to_one(dims, 0) and all(position(other) == position(out) for other in shared)


@dataclass(frozen=True)
class _Copy:
    """Transfers of one shape between `buffer` and `memory`. Without a memory, they are stores."""

    buffer: SSAValue
    memory: str | None
    rows: Dimension
    row: Dimension

    def emit(
        self, builder: Builder, outer: Sequence[Dimension], offset: Index | None, sram: Index
    ) -> None:
        """One for each iteration of the `outer` loops. Without an offset, they write zeros."""
        if not outer:
            self._one(builder, offset, sram)
            return
        dim, *rest = outer
        for count, first in ((dim.before, None), (dim.inside, offset), (dim.after, None)):
            if count:
                inside, (step,) = build_nest(builder, [(dim.name, [count])])
                moved = None if first is None else first + step * dim.strides[0]
                self.emit(inside, rest, moved, sram + step * dim.strides[1])
            sram += count * dim.strides[1]

    def _one(self, builder: Builder, offset: Index | None, sram: Index) -> None:
        rows, row = self.rows, self.row
        sizes, whole = (row.inside, rows.inside, rows.strides[0]), rows.whole * row.whole
        if offset is None:
            self._zeros(builder, sram, whole)
            return
        if self.memory is None:
            builder.insert(vta.StoreOp(self.buffer, offset, *sizes, sram))
            return
        # A border that is too wide for its field is a load of its own. If it is at a side, there
        # is only one row.
        pads = (row.before, rows.before, row.after, rows.after)
        left, top, right, bottom = (pad * (pad > MOST_PADDING) for pad in pads)
        before, after = left + top * row.whole, right + bottom * row.whole
        narrow = [pad * (pad <= MOST_PADDING) for pad in pads]
        self._zeros(builder, sram, before)
        builder.insert(vta.LoadOp(self.buffer, self.memory, offset, *sizes, narrow, sram + before))
        self._zeros(builder, sram + whole - after, after)

    def _zeros(self, builder: Builder, sram: Index, count: int) -> None:
        """They are the top border of no rows."""
        if self.memory and count:
            builder.insert(vta.LoadOp(self.buffer, self.memory, 0, count, 0, 0, (0, 1, 0, 0), sram))
