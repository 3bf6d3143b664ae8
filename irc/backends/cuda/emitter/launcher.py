"""The entry function as host code, which queues the kernels on a stream."""

from __future__ import annotations

from collections.abc import Mapping
from typing import ClassVar

from xdsl.dialects import arith
from xdsl.dialects.func import CallOp, FuncOp, ReturnOp
from xdsl.ir import Operation, SSAValue

from irc.analysis.buffers import is_buffer, root_of
from irc.backends.c.body import Body, Unit
from irc.backends.c.expressions import TRUE, Expression, cast, listed, simple
from irc.backends.c.memory import Buffer, Memory, Run
from irc.backends.c.names import quoted
from irc.backends.c.values import Lanes
from irc.backends.cuda.emitter.arithmetic import HostArithmetic
from irc.backends.cuda.placement import STATUS, WEIGHTS, WORKSPACE, Placement
from irc.backends.cuda.program import Kernel
from irc.backends.signature import signature_of
from irc.dialects.affine import AllocOp, WriteLike
from irc.dialects.building import error_at
from irc.dialects.elements import element_of
from irc.dialects.indexed import AccessOp
from irc.dialects.kernels import kernel_of, name_of_copy
from irc.targets.gpu import WIDEST_ACCESS

_CHECK = """\
#define IRC_CHECK(...) \\
  do { \\
    const cudaError_t irc_error = (__VA_ARGS__); \\
    if (irc_error != cudaSuccess) return irc_error; \\
  } while (0)
"""
SUPPORT = {
    "launch": """\
template <typename T> struct Exactly { typedef T Type; };

template <typename... Parameters>
static cudaError_t launch(void (*kernel)(Parameters...), dim3 grid, dim3 block, cudaStream_t stream,
                          typename Exactly<Parameters>::Type... arguments) {
  void *addresses[] = {(void *)&arguments..., nullptr};
  return cudaLaunchKernel(kernel, grid, block, addresses, 0, stream);
}
""",
    "fetch": """\
// Waits for the stream, and reads one element of device memory.
template <typename T> static cudaError_t fetch(T *value, const T *from, cudaStream_t stream) {
  IRC_CHECK(cudaMemcpyAsync(value, from, sizeof(T), cudaMemcpyDeviceToHost, stream));
  return cudaStreamSynchronize(stream);
}
""",
    "send": """\
// CUDA has taken its copy of a value on the stack by the time that the call returns.
template <typename T> static cudaError_t send(T *to, T value, cudaStream_t stream) {
  return cudaMemcpyAsync(to, &value, sizeof(T), cudaMemcpyHostToDevice, stream);
}
""",
    "fail": """\
// Reports a failed check, unless a kernel has reported an earlier one.
static cudaError_t fail(int *status, int failure, cudaStream_t stream) {
  int earlier = 0;
  IRC_CHECK(fetch(&earlier, status, stream));
  return earlier ? cudaSuccess : send(status, failure, stream);
}
""",
}
"""The host's own functions, each after those that it calls."""


def emit_launcher(
    function: FuncOp,
    symbol: str,
    placement: Placement,
    kernels: Mapping[FuncOp, Kernel],
    unit: Unit,
) -> str:
    """It takes the arguments, the results, `WEIGHTS`, `WORKSPACE`, `STATUS` and a stream.

    The first is left out if there are none, and `STATUS` if nothing can fail.
    """
    body, signature = _HostBody(unit, function, placement, kernels), signature_of(function)
    parameters = [
        body.parameter(value, given.name, given.written)
        for value, given in zip(function.args, signature.arguments, strict=True)
    ]
    for type, result in zip(function.function_type.outputs, signature.results, strict=True):
        parameters.append(f"{body.arithmetic.stored_type(element_of(type))} *{result.name}")
    blocks = [WEIGHTS] * bool(placement.weight_bytes) + [WORKSPACE]
    parameters += [f"{'const ' * (block == WEIGHTS)}void *{block}" for block in blocks]
    body.emit(function.body.block.ops)
    parameters += [*[f"int *{STATUS}"] * bool(unit.failures), "cudaStream_t stream"]

    writer, statements = body.writer, body.writer.lines
    arrays = [p.name for p in (*signature.arguments, *signature.results) if p.kind != "scalar"]
    writer.lines = []
    addresses = " | ".join(f"(size_t){name}" for name in (*arrays, *blocks))
    writer.line(f"if (({addresses}) % {WIDEST_ACCESS}) return cudaErrorInvalidValue;")
    if unit.failures:
        writer.line(f"IRC_CHECK(cudaMemsetAsync({STATUS}, 0, sizeof(int), stream));")
    writer.lines += statements
    support = [text for name, text in SUPPORT.items() if name in body.memory.support]
    definition = writer.function(f'extern "C" cudaError_t {symbol}', parameters)
    return "\n".join([_CHECK, *support, definition])


class _HostMemory(Memory):
    """Every buffer is on the device. `support` has the names in `SUPPORT` that are called."""

    support: set[str]

    def read(self, op: AccessOp, run: Run, otherwise: Expression) -> Lanes:
        self.support.add("fetch")
        type, name = run.first.type, self.writer.name(op.accessed.name_hint)
        is_sure = run.inside is TRUE
        self.writer.line(f"{type} {name}{'' if is_sure else f' = {otherwise}'};")
        guard = "" if is_sure else f"if ({run.inside}) "
        self.writer.line(f"{guard}IRC_CHECK(fetch(&{name}, &{run.first}, stream));")
        return [simple(name, type)]


class _HostBody(Body):
    LANGUAGE: ClassVar = "the host code of a GPU"
    ARITHMETIC: ClassVar = HostArithmetic
    MEMORY: ClassVar = _HostMemory
    memory: _HostMemory

    def __init__(
        self, unit: Unit, function: FuncOp, placement: Placement, kernels: Mapping[FuncOp, Kernel]
    ) -> None:
        super().__init__(unit, function)
        self.placement, self.kernels, self.memory.support = placement, kernels, set()
        signature = signature_of(function)
        self.results = [result.name for result in signature.results]
        self.writer.reserve(each.name for each in (*signature.arguments, *signature.results))

    def translate(self, op: Operation) -> Lanes | None:
        match op:
            case CallOp() if (kernel := kernel_of(op)) is not None:
                self._launch(op, self.kernels[kernel])
            case AllocOp() | arith.ConstantOp() if is_buffer(op.results[0]):
                self._locate(op.results[0])
            case WriteLike():
                raise error_at(op, "the host cannot write to device memory; only a kernel can")
            case ReturnOp():
                self._finish(op)
            case _:
                return super().translate(op)
        return None

    def failing(self, op: Operation, message: str) -> str:
        self.memory.support |= {"fetch", "send", "fail"}
        return f"return fail({STATUS}, {self.unit.failure(op, message)}, stream);"

    def _locate(self, buffer: SSAValue) -> None:
        block, offset = self.placement.places[buffer]
        if block not in (WEIGHTS, WORKSPACE):
            self.memory.buffers[buffer] = Buffer(block)
            return
        name = self.writer.name(buffer.name_hint or ("weight" if block == WEIGHTS else "buffer"))
        self.memory.buffers[buffer] = Buffer(name)
        const = "const " * (block == WEIGHTS)
        pointer = f"{const}{self.arithmetic.stored_type(element_of(buffer.type))} *"
        address = f"(({const}char *){block} + {offset})"
        if block == WEIGHTS and not self.placement.weight_bytes:
            address = "nullptr"
        self.writer.line(f"{pointer}{name} = ({pointer}){address};")

    def _launch(self, call: CallOp, kernel: Kernel) -> None:
        self.memory.support.add("launch")
        arguments: list[object] = [
            self.memory.buffers[root_of(value)].name
            if is_buffer(value)
            else self.values.scalar(value)
            for value in call.operands
        ]
        arguments += [STATUS] * kernel.may_fail
        if (copy := name_of_copy(call)) != call.callee.string_value():
            self.writer.comment(quoted(copy))
        grid, block = (f"dim3({listed(counts)})" for counts in (kernel.grid, kernel.block))
        everything = listed([kernel.symbol, grid, block, "stream", *arguments])
        self.writer.line(f"IRC_CHECK(launch({everything}));")

    def _finish(self, op: ReturnOp) -> None:
        for name, value in zip(self.results, op.operands, strict=True):
            if not is_buffer(value):
                self.memory.support.add("send")
                stored = cast(self.arithmetic.stored_type(value.type), self.values.scalar(value))
                self.writer.line(f"IRC_CHECK(send({name}, {stored}, stream));")
        self.writer.line("return cudaSuccess;")
