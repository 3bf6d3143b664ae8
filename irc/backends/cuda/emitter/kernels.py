"""A kernel as a `__global__` function."""

from __future__ import annotations

from collections.abc import Sequence
from typing import ClassVar

from xdsl.dialects.builtin import i1, i8, i16
from xdsl.dialects.func import CallOp, FuncOp
from xdsl.ir import Operation, SSAValue

from irc.analysis.bounds import is_safe, is_static
from irc.analysis.buffers import is_buffer, written_roots
from irc.analysis.launches import aligned_bytes, is_shared, private_bytes, shared_buffers
from irc.analysis.loops import interval_of
from irc.analysis.sizes import facts_before
from irc.backends import failures
from irc.backends.c.body import Body, Unit
from irc.backends.c.expressions import TRUE, Expression, call, cast, integer, simple
from irc.backends.c.indices import INT, Span
from irc.backends.c.values import Lanes
from irc.backends.cuda.emitter.arithmetic import DeviceArithmetic
from irc.backends.cuda.emitter.memory import ThreadMemory
from irc.backends.cuda.placement import STATUS
from irc.backends.cuda.program import Kernel
from irc.dialects.affine import IndexOp
from irc.dialects.building import error_at, ops_of
from irc.dialects.elements import INDEX, constant_of
from irc.dialects.gpu import AXES, WARP, BarrierOp, LaunchOp, ShuffleOp, launch_around
from irc.dialects.indexed import AccessOp
from irc.index import Index, Interval
from irc.targets.gpu import WIDEST_ACCESS

_RESIDENT_THREADS = 512
"""Those of a multiprocessor, at 128 registers each."""
_LARGE_TILE = range(65, 97)
"""Registers in arrays that leave just enough of 128 for addresses and counters."""

_COORDINATE = """\
// A block's or a thread's index. Knowing its sign, the compiler divides it with fewer instructions.
__device__ __forceinline__ int coordinate(unsigned index) {
  __builtin_assume((int)index >= 0);
  return (int)index;
}
"""


def emit_kernel(
    function: FuncOp, symbol: str, calls: Sequence[CallOp], unit: Unit
) -> tuple[Kernel, str]:
    """`calls` are all that there are, so what holds of their operands holds of the parameters."""
    launches = ops_of(function, LaunchOp)
    if len(launches) != 1 or launches[0].parent_op() is not function:
        raise error_at(function, "a kernel for a GPU holds exactly one irc_gpu.launch")
    for op in ops_of(function, AccessOp):
        if launch_around(op) is None:
            raise error_at(op, "a kernel for a GPU touches memory only inside its launch")
    (launch,), body, written = launches, _KernelBody(unit, function), written_roots(function)
    parameters = []
    for value in function.args:
        if value.type == INDEX:
            body.indices.spans[value] = Span.around(_span(c.operands[value.index]) for c in calls)
        name = body.writer.name(value.name_hint or f"arg{value.index}")
        # A compiler may move the accesses through a restricted pointer across a barrier.
        is_restricted = is_buffer(value) and not (body.cooperates and value in written)
        declared = body.parameter(value, name, value in written)
        parameters.append(declared.replace("*", "*__restrict__ ") if is_restricted else declared)
    body.emit(function.body.block.ops)
    parameters += [f"int *{STATUS}"] * body.may_fail
    kernel = Kernel(
        symbol,
        grid=tuple(launch.blocks.values()),
        block=tuple(launch.threads.values()),
        shared_bytes=aligned_bytes(shared_buffers(launch)),
        narrow=frozenset(
            a.index for a in function.args if a.type == INDEX and body.type_of(a) == INT
        ),
        may_fail=body.may_fail,
    )
    head = f'extern "C" __global__ void __launch_bounds__({_bounds_of(launch)})\n{symbol}'
    return kernel, body.writer.function(head, parameters)


def _bounds_of(launch: LaunchOp) -> str:
    """A large tile of registers is held to 128 of them, where one more would cost a whole block."""
    blocks, rest = divmod(_RESIDENT_THREADS, launch.block_size)
    is_tight = private_bytes(launch) // 4 in _LARGE_TILE and launch.block_size >= WARP and not rest
    return f"{launch.block_size}, {blocks}" if is_tight else str(launch.block_size)


def _span(value: SSAValue) -> Span:
    def interval(variable: SSAValue) -> Interval:
        if (constant := constant_of(variable)) is not None:
            return Interval(int(constant), int(constant))
        if isinstance(owner := variable.owner, IndexOp):
            return owner.indices[0].interval(interval)
        return interval_of(variable)

    low, high = Index.of(value).interval(interval)
    return Span(int(low), int(high)) if -(2**40) < low <= high < 2**40 else Span()


class _KernelBody(Body):
    """A thread whose check fails returns, unless others may wait for it. Then it carries on."""

    LANGUAGE: ClassVar = "CUDA"
    ARITHMETIC: ClassVar = DeviceArithmetic
    MEMORY: ClassVar = ThreadMemory
    UNROLL: ClassVar = "#pragma unroll"

    def __init__(self, unit: Unit, function: FuncOp) -> None:
        super().__init__(unit, function)
        self.cooperates = bool(ops_of(function, BarrierOp, ShuffleOp))
        self.may_fail = False

    def translate(self, op: Operation) -> Lanes | None:
        match op:
            case LaunchOp():
                self._coordinates(op)
                self.emit(op.body.block.ops)
            case BarrierOp():
                self.values.settle()
                self.writer.line("__syncthreads();")
            case ShuffleOp():
                return self._shuffle(op)
            case _:
                return super().translate(op)
        return None

    def allocate(self, buffer: SSAValue, qualifiers: str = "") -> None:
        shared = f"__shared__ __align__({WIDEST_ACCESS}) "
        super().allocate(buffer, shared if is_shared(buffer) else qualifiers)

    def check(self, op: AccessOp) -> Expression:
        if not self.cooperates:
            return super().check(op)
        # What an assertion says may be false, since the thread has carried on.
        if op.fallback is not None or is_static(op) or (not facts_before(op) and is_safe(op)):
            return TRUE
        (inside,) = self.values.named([self.memory.conditions(op)], "bool", "inside")
        self.require(inside, op, failures.outside(op.source))
        return inside

    def failing(self, op: Operation, message: str) -> str:
        self.may_fail = True
        report = f"atomicCAS({STATUS}, 0, {self.unit.failure(op, message)});"
        return report if self.cooperates else f"{{ {report} return; }}"

    def _coordinates(self, launch: LaunchOp) -> None:
        for register, counts in (("blockIdx", launch.blocks), ("threadIdx", launch.threads)):
            for axis, (variable, count) in zip(AXES, counts.items(), strict=False):
                self.indices.spans[variable] = Span(0, count - 1)
                if count == 1 or variable.first_use is None:
                    self.values.define(variable, [integer(0)], INT)
                    continue
                self.unit.helpers["coordinate"] = _COORDINATE
                index = call("coordinate", INT, simple(f"{register}.{axis}"))
                self.values.define(variable, [index], INT)

    def _shuffle(self, op: ShuffleOp) -> Lanes:
        """Every thread must get here, so it is never folded into another expression."""
        type = self.type_of(op.result)
        sent = cast(INT if op.value.type in (i1, i8, i16) else type, self.values.scalar(op.value))
        everyone, bits = simple("0xffffffff"), integer(op.bits.value.data)
        received = cast(type, call("__shfl_xor_sync", sent.type, everyone, sent, bits))
        return self.values.named([received], type, op.result.name_hint)
