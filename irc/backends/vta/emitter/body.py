"""The function's own statements: the CPU's loops, and the calls that each launch makes."""

from __future__ import annotations

from collections.abc import Mapping
from typing import ClassVar

from xdsl.dialects.func import FuncOp, ReturnOp
from xdsl.ir import Operation, SSAValue

from irc.analysis.buffers import is_buffer, root_of, written_roots
from irc.backends.c.body import Body, Unit
from irc.backends.c.expressions import cast, listed
from irc.backends.c.memory import Buffer
from irc.backends.c.values import Lanes
from irc.backends.signature import signature_of
from irc.backends.vta.assembler import Stream
from irc.backends.vta.emitter.api import WAIT_CYCLES
from irc.backends.vta.emitter.placement import Placement
from irc.backends.vta.kernels import Kernel
from irc.dialects.building import ops_of
from irc.dialects.elements import bytes_of, element_of
from irc.dialects.indexed import AccessOp, IndexedOp
from irc.dialects.vta import KernelOp, LaunchOp, LoadOp, PushOp, StoreOp, TokenOp

DEVICE, WORKSPACE, COMMANDS = "device", "workspace", "cmd"


class HostBody(Body):
    """`parameters` declares the arguments and the results. `DEVICE` and `WORKSPACE` follow."""

    LANGUAGE: ClassVar = "C for VTA"

    def __init__(
        self,
        unit: Unit,
        function: FuncOp,
        placement: Placement,
        streams: Mapping[Operation, Stream],
        kernels: Mapping[Kernel, str],
    ) -> None:
        super().__init__(unit, function)
        self._streams, self._kernels, self._handles = streams, kernels, dict[SSAValue, str]()
        signature = signature_of(function)
        self._results = [result.name for result in signature.results]
        self.writer.reserve([*(each.name for each in signature.arguments), *self._results])
        self.parameters = [
            self.parameter(value, given.name, given.written)
            for value, given in zip(function.args, signature.arguments, strict=True)
        ]
        for type, name in zip(function.function_type.outputs, self._results, strict=True):
            self.parameters.append(f"{self.arithmetic.stored_type(element_of(type))} *{name}")
        self._locate(function, placement)

    def _locate(self, function: FuncOp, placement: Placement) -> None:
        writer, accessed = self.writer, {root_of(op.source) for op in ops_of(function, AccessOp)}
        if self._streams:
            writer.line(f"void *{COMMANDS} = VTATLSCommandHandle();")
        addresses = {root: f"({WORKSPACE} + {at})" for root, at in placement.workspace.items()}
        for root, number in placement.device.items():
            handle = self._handles[root] = writer.name(f"{root.name_hint or 'buffer'}_on_vta")
            writer.line(f"void *{handle} = {DEVICE}[{number}];")
            addresses[root] = f"VTABufferCPUPtr({COMMANDS}, {handle})"
        self.memory.buffers |= {root: Buffer(name) for root, name in placement.parameters.items()}
        for root, address in addresses.items():
            self.memory.buffers[root] = Buffer(name := writer.name(root.name_hint or "buffer"))
            if root in accessed:
                pointer = f"{self.arithmetic.stored_type(element_of(root.type))} *"
                writer.line(f"{pointer}{name} = ({pointer}){address};")

    def translate(self, op: Operation) -> Lanes | None:
        match op:
            case LaunchOp():
                self._launch(op)
            case LoadOp():
                offset, sram, *shape = self._numbers(op)
                handle, memory = self._handles[root_of(op.buffer)], op.memory.data.upper()
                self._call("VTALoadBuffer2D", COMMANDS, handle, offset, *shape, sram, memory)
            case StoreOp():
                offset, sram, *shape = self._numbers(op)
                handle = self._handles[root_of(op.buffer)]
                self._call("VTAStoreBuffer2D", COMMANDS, sram, "OUT", handle, offset, *shape)
            case KernelOp():
                self._call(self._kernels[Kernel.of(op)], *self._numbers(op))
            case TokenOp():
                name = "VTADepPush" if isinstance(op, PushOp) else "VTADepPop"
                self._call(name, COMMANDS, op.source.data.upper(), op.target.data.upper())
            case ReturnOp():
                self._finish(op)
            case _:
                return super().translate(op)
        return None

    def _launch(self, launch: LaunchOp) -> None:
        """Even a buffer that VTA only writes is flushed, lest a dirty cache line overwrite it."""
        roots, written = self._streams[launch].buffers, written_roots(launch)
        self.values.settle()
        self.writer.comment("One stream, with the CPU's cache flushed before and emptied after.")
        for root in roots:
            self._call("VTAReadBarrier", COMMANDS, self._handles[root], 8, 0, bytes_of(root.type))
        self.emit(launch.body.block.ops)
        self._call("VTASynchronize", COMMANDS, WAIT_CYCLES)
        for root in (root for root in roots if root in written):
            self._call("VTAWriteBarrier", COMMANDS, self._handles[root], 8, 0, bytes_of(root.type))

    def _finish(self, op: ReturnOp) -> None:
        for name, value in zip(self._results, op.operands, strict=True):
            if not is_buffer(value):
                stored = cast(self.arithmetic.stored_type(value.type), self.values.scalar(value))
                self.writer.line(f"*{name} = {stored};")
        self.writer.line("return 0;")

    def _numbers(self, op: IndexedOp) -> list[object]:
        return [self.indices.value(self.indices.tidy(index)) for index in op.indices]

    def _call(self, function: str, *arguments: object) -> None:
        self.writer.line(f"{function}({listed(arguments)});")
