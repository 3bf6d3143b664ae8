"""Turning `irc_accel` into the calls of VTA's runtime.

An instruction becomes one call for each shape that it takes, such as those at an image's borders.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from irc.analysis.buffers import root_of, space_of
from irc.analysis.executions import Point, cases_of, executions, point_of
from irc.analysis.instructions import match_intrinsic
from irc.analysis.patterns import Dimension, Extent, dimensions_of, extents_of, merged, position
from irc.dialects import accel, vta
from irc.dialects.affine import AllocOp, ForOp, LoadOp, LoopKind
from irc.dialects.building import Builder, erase, error_at, ops_of
from irc.dialects.elements import constant_of, dtype_of, element_of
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
    shapes: dict[accel.InstructionOp, dict[Point, tuple[Extent, ...]]] = {
        op: {} for op in ops_of(launch, accel.InstructionOp)
    }
    for op, values in executions(launch, accel.InstructionOp):
        load = next((each for each in op.statement if isinstance(each, LoadOp)), None)
        shapes[op][point_of(values)] = extents_of(op.loops, load, values)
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
            if (address := accel.address_of(root)) is None:
                raise error_at(access, "this buffer has no address; run irc-allocate-scratchpads")
            start += address // dtype_of(root.type).itemsize
        if start % lanes != Index():
            raise error_at(access, f"VTA needs this access to start at a multiple of {lanes}")
        return start // lanes

    # Transfers

    def _transfer(self, builder: Builder) -> None:
        load, write = next(op for op in self.op.statement if isinstance(op, LoadOp)), self.op.write
        memory = space_of(root_of(write.source)) or ""
        far, near = (load, write) if memory in vta.ELEMENTS else (write, load)
        lanes = self._lanes(near)
        dims = dimensions_of([*self.extents], [*self.extents.values()], (far, near))
        if is_border := not all(dim.inside for dim in dims):
            dims = [Dimension(dim.name, dim.strides[1:] * 2, dim.whole) for dim in dims]
        outer, rows, row = self._as_rows(dims, lanes)

        def emit(
            builder: Builder, outer: list[Dimension], offset: Index | None, sram: Index
        ) -> None:
            """Without an offset, it writes zeros."""
            if outer:
                (dim, *rest), start = outer, 0
                for count, first in ((dim.before, None), (dim.inside, offset), (dim.after, None)):
                    if count:
                        inside, (step,) = build_nest(builder, [(dim.name, [count])])
                        moved = None if first is None else first + step * dim.strides[0]
                        emit(inside, rest, moved, sram + (step + start) * dim.strides[1])
                    start += count
            elif offset is None:
                for done in range(0, rows.whole, MOST_PADDING):
                    pads, at = (
                        (0, min(MOST_PADDING, rows.whole - done), 0, 0),
                        sram + done * row.whole,
                    )
                    builder.insert(vta.LoadOp(far.source, memory, 0, row.whole, 0, 0, pads, at))
            elif near is load:
                builder.insert(vta.StoreOp(far.source, offset, *sizes, sram))
            else:
                pads = row.before, rows.before, row.after, rows.after
                builder.insert(vta.LoadOp(far.source, memory, offset, *sizes, pads, sram))

        sizes = row.inside, rows.inside, rows.strides[0]
        offset = None if is_border else self._address(far, lanes, skips_border=True)
        emit(builder, outer, offset, self._address(near, lanes))

    def _as_rows(
        self, dims: Sequence[Dimension], lanes: int
    ) -> tuple[list[Dimension], Dimension, Dimension]:
        """The loops that the host must run, and then the rows and the row of each transfer."""
        *outer, run = merged(sorted(dims, key=lambda dim: -dim.strides[1])) or [_ONE]
        numbers = [run.inside, run.before, run.after, *(n for dim in outer for n in dim.strides)]
        if run.strides != (1, 1) or any(number % lanes for number in numbers):
            raise error_at(self.op, f"VTA copies only whole, aligned runs of {lanes} elements")
        outer = [replace(dim, strides=tuple(n // lanes for n in dim.strides)) for dim in outer]
        row = Dimension(run.name, (1, 1), *(number // lanes for number in numbers[:3]))
        if row.whole == 1 and outer and outer[-1].strides == (1, 1):
            row = outer.pop()
        strides = self.machine.formats["transfer"]["x_stride"].values
        is_dense = outer and outer[-1].strides[0] in strides and outer[-1].strides[1] == row.whole
        rows = outer.pop() if is_dense else replace(_ONE, strides=(row.inside, row.whole))
        return outer, rows, row

    # Kernels

    def _kernel(self, builder: Builder) -> None:
        op = self.op
        assert isinstance(op, accel.IntrinsicOp)
        name = op.intrinsic.data if op.intrinsic else ""
        if (
            found := match_intrinsic(op.loops, op.write, accelerator_of(self.machine), name)
        ) is None:
            raise error_at(op, f"this is not VTA's intrinsic '{name}'")
        accesses = [found.accesses[port] for port in ("out", "a", "b") if port in found.accesses]
        extents = {loop: e for loop, e in self.extents.items() if loop not in found.loops.values()}
        dims = dimensions_of([*extents], [*extents.values()], accesses)
        if name == "gemm":
            dims = merged(dims)
        else:  # Its steps are independent, so the hardware may count the longest loops.
            dims = merged(sorted(dims, key=lambda dim: -dim.strides[0]))
            dims.sort(key=lambda dim: -dim.inside)
        counts: dict[str, int] = {}
        for dim in dims:
            counts[fresh_name(dim.name, counts)] = dim.inside
        addresses = [
            self._address(access, lanes := self._lanes(access))
            + Index({loop: dim.strides[n] // lanes for loop, dim in zip(counts, dims, strict=True)})
            for n, access in enumerate(accesses)
        ]
        loops = dict(list(counts.items())[: vta.HARDWARE_LOOPS])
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
