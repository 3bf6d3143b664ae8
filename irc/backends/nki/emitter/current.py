"""Instructions in the current API, `nki`, where each is told where to write."""

from __future__ import annotations

from collections.abc import Mapping
from typing import ClassVar

from xdsl.dialects.builtin import i1
from xdsl.dialects.func import FuncOp
from xdsl.ir import Operation, SSAValue

from irc.analysis.buffers import root_of
from irc.backends.nki.emitter.pairs import second_step
from irc.backends.nki.emitter.scalars import Scalars, literal
from irc.backends.nki.emitter.views import Tensor, View
from irc.backends.nki.emitter.writer import Writer, tuple_of
from irc.dialects import nki
from irc.dialects.affine import ForOp
from irc.dialects.elements import dtype_of

_SIGNATURES: Mapping[type[Operation], tuple[str, ...]] = {
    nki.DmaCopyOp: ("dma_copy", "src"),
    nki.MatmulOp: ("nc_matmul", "stationary", "moving", "accumulate"),
    nki.TransposeOp: ("nc_transpose", "data"),
    nki.TensorCopyOp: ("tensor_copy", "src"),
    nki.MemsetOp: ("memset", "value"),
    nki.ReciprocalOp: ("reciprocal", "data"),
    nki.TensorTensorOp: ("tensor_tensor", "data1", "data2"),
    nki.TensorScalarOp: ("tensor_scalar", "data"),
    nki.TensorReduceOp: ("tensor_reduce", "data"),
    nki.ActivationOp: ("activation", "data"),
}
"""The function of `nki.isa`, and the parameters that take the inputs as they are."""


def type_name(buffer: SSAValue) -> str:
    return f"nl.{dtype_of(buffer.type).name}"


class Current:
    IMPORTS: ClassVar = ("import nki", "import nki.isa as nisa", "import nki.language as nl")
    TENSOR_ENGINE: ClassVar = "nisa.engine.tensor"

    def __init__(self, function: FuncOp) -> None:
        self.writer, self.scalars = Writer(function), Scalars()
        self.tensors: dict[SSAValue, Tensor] = {}
        """For each root buffer."""
        self.absorbed: set[Operation] = set()
        """The instructions that have become part of an earlier one."""

    def range_of(self, loop: ForOp) -> str:
        return "range"

    def allocator(self, buffer: SSAValue) -> str:
        return "nl.ndarray"

    def instruction(self, op: nki.InstructionOp) -> None:
        function, arguments = self.call(op)
        self.write_call(function, {"dst": self.operand(op.dst)} | arguments)

    def call(self, op: nki.InstructionOp) -> tuple[str, dict[str, str]]:
        """The function, and its arguments but for `dst`."""
        function, *parameters = _SIGNATURES[type(op)]
        arguments = dict(zip(parameters, map(self.operand, op.inputs), strict=False))
        match op:
            case nki.TransposeOp():
                arguments["engine"] = self.TENSOR_ENGINE
            case nki.TensorTensorOp():
                arguments["op"] = f"nl.{op.operator.data}"
            case nki.TensorScalarOp():
                arguments |= self._step(0, op)
                if second := second_step(op):
                    arguments |= self._step(1, second)
                    self.absorbed.add(second)
            case nki.ActivationOp():
                arguments = {"op": f"nl.{op.operator.data}"} | arguments
            case nki.TensorReduceOp():
                axes = tuple_of(range(1, len(self.view(op.inputs[0]).lengths)))
                arguments = {"op": f"nl.{op.operator.data}"} | arguments | {"axis": axes}
        return f"nisa.{function}", arguments

    def _step(self, number: int, op: nki.TensorScalarOp) -> dict[str, str]:
        step = {"op": f"nl.{op.operator.data}", "operand": self.operand(op.inputs[1])}
        step |= {"reverse": "True"} if op.reversed else {}
        return {f"{name}{number}": text for name, text in step.items()}

    def write_call(self, head: str, arguments: Mapping[str, str]) -> None:
        self.writer.call(head, [f"{name}={text}" for name, text in arguments.items()])

    def view(self, value: SSAValue) -> View:
        assert isinstance(value.owner, nki.ViewOp)
        return View.of(value.owner, self.tensors[root_of(value.owner.buffer)])

    def operand(self, value: SSAValue) -> str:
        if not isinstance(value.owner, nki.ViewOp):
            return self.scalars.condition(value) if value.type == i1 else literal(value)
        view = self.view(value)
        return view.sliced(self.scalars) or self.strided(view)

    def strided(self, view: View) -> str:
        """A view that slices cannot give."""
        return view.pattern(self.scalars)
