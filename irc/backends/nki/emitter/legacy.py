"""Instructions in the legacy API, `neuronxcc.nki`, where each returns its result."""

from __future__ import annotations

from typing import ClassVar

from xdsl.dialects.func import FuncOp
from xdsl.ir import SSAValue

from irc.backends.nki.emitter.current import Current, type_name
from irc.backends.nki.emitter.tracing import (
    carries_only_sums,
    sums_from_zero,
    untraceable_variables,
)
from irc.backends.nki.emitter.views import ONE, View
from irc.backends.nki.emitter.writer import tuple_of
from irc.dialects import nki
from irc.dialects.affine import ForOp
from irc.dialects.building import error_at, ops_of
from irc.dialects.elements import element_of


class Legacy(Current):
    IMPORTS: ClassVar = (
        "import neuronxcc.nki as nki",
        "import neuronxcc.nki.isa as nisa",
        "import neuronxcc.nki.language as nl",
    )
    TENSOR_ENGINE: ClassVar = "nisa.tensor_engine"

    def __init__(self, function: FuncOp) -> None:
        super().__init__(function)
        self._sums = [op for op in ops_of(function, nki.MatmulOp) if sums_from_zero(op)]
        self._unrolled = untraceable_variables(function, self._sums)

    def range_of(self, loop: ForOp) -> str:
        """AWS documents `+=` as reliable only in an `affine_range`."""
        if loop.variable in self._unrolled:
            return "nl.static_range"
        return "nl.affine_range" if carries_only_sums(loop, self._sums) else "nl.sequential_range"

    def allocator(self, buffer: SSAValue) -> str:
        return "nl.zeros" if any(buffer in op.written for op in self._sums) else "nl.ndarray"

    def instruction(self, op: nki.InstructionOp) -> None:
        if isinstance(op, nki.DmaCopyOp):
            self._copy(op)
            return
        (function, arguments), dst = self.call(op), self._target(op)
        if isinstance(op, nki.MatmulOp):
            adds = arguments.pop("accumulate")
            self._multiply(dst, function, arguments, "True" if op in self._sums else adds)
            return
        if isinstance(op, nki.MemsetOp):
            arguments = {"shape": self._shape(self.view(op.dst))} | arguments
        tiles = {element_of(v.type) for v in op.inputs if isinstance(v.owner, nki.ViewOp)}
        if tiles != {element_of(op.dst.type)}:
            arguments["dtype"] = type_name(op.dst)
        self.write_call(f"{dst} = {function}", arguments)

    def _target(self, op: nki.InstructionOp) -> str:
        dst = self.operand(op.dst)
        return dst if dst.endswith("]") else f"{dst}[...]"

    def _copy(self, op: nki.DmaCopyOp) -> None:
        """Only a tile can be broadcast, so what is repeated is loaded first."""
        src, dst = self.view(op.inputs[0]), self.view(op.dst)
        if src.on_chip or src == src.without_repeats():
            super().instruction(op)
        elif dst.on_chip and dst.lengths in (src.lengths, [*src.lengths, ONE]):
            head = f"{self._target(op)} = nl.load({self._once(src)}).broadcast_to"
            self.writer.call(head, [self._shape(dst)])
        else:
            raise error_at(op, "the legacy API repeats elements only into a tile of the same shape")

    def _multiply(self, dst: str, function: str, arguments: dict[str, str], adds: str) -> None:
        if adds in ("True", "False"):
            self.write_call(f"{dst} {'+=' if adds == 'True' else '='} {function}", arguments)
            return
        for head, case in ((f"if {adds}", "True"), ("else", "False")):
            with self.writer.block(head):
                self._multiply(dst, function, arguments, case)

    def strided(self, view: View) -> str:
        text = self._once(view)
        return (
            text if view == view.without_repeats() else f"{text}.broadcast_to({self._shape(view)})"
        )

    def _once(self, view: View) -> str:
        once = view.without_repeats()
        return once.sliced(self.scalars) or once.indexed(self.scalars)

    def _shape(self, view: View) -> str:
        return tuple_of(map(self.scalars.index, view.lengths))
