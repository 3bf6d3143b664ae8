"""A function as an LLVM module: its entry point, and each of its kernels once."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any

from xdsl.dialects.func import CallOp, FuncOp
from xdsl.ir import SSAValue

from irc.analysis.buffers import is_buffer, root_of
from irc.backends.cpu.emitter import tasks
from irc.backends.cpu.emitter.body import Body
from irc.backends.cpu.emitter.heap import size_at
from irc.backends.cpu.emitter.llvm import I32, I64, POINTER, Function, Value, type_of
from irc.backends.cpu.emitter.memory import Place
from irc.backends.cpu.emitter.output import Output, Pointers, Values
from irc.backends.cpu.emitter.probes import COUNTERS, Probes
from irc.backends.cpu.emitter.storage import Storage, descriptors_in
from irc.backends.cpu.program import ENTRY_SYMBOL, Program
from irc.backends.signature import signature_of
from irc.dialects.affine import ForOp
from irc.dialects.building import error_at
from irc.dialects.elements import is_dynamic, shape_of
from irc.dialects.kernels import is_kernel, kernel_calls
from irc.dialects.sizes import Dimension
from irc.index import Index
from irc.targets.cpu import Cpu

_THREADS = Value(I64, "%threads")


def emit(function: FuncOp, cpu: Cpu, probes: Probes | None = None) -> Program:
    """Translates a function that holds only loops, buffers, vectors, scalar ops and kernels."""
    if function.get_return_op() is None or len(function.body.blocks) != 1:
        raise error_at(function, "cannot translate a function with several blocks")
    calls = kernel_calls(function)
    storages = {kernel: Storage(kernel) for kernel in dict.fromkeys(calls.values())}
    storage = Storage(function, {call: storages[kernel] for call, kernel in calls.items()})
    entry = _Emitter(Output(cpu), storage, storage.per_worker.size, probes)
    symbols = {
        kernel: replace(entry, storage=own).emit_kernel(kernel) for kernel, own in storages.items()
    }
    entry.symbols = {call: symbols[kernel] for call, kernel in calls.items()}
    entry.emit_entry(function)
    return Program(
        llvm=entry.output.text(),
        signature=signature_of(function),
        constants=tuple(storage.constants),
        shared_bytes=storage.shared.size,
        worker_bytes=storage.per_worker.size,
        failures=tuple(entry.output.failures),
        is_dynamic=storage.is_dynamic,
        shared_descriptors=descriptors_in(storage.shared),
        worker_descriptors=descriptors_in(storage.per_worker),
    )


@dataclass
class _Emitter:
    """Emits one function of the IR. Its `scratch` is the arena of the first worker."""

    output: Output
    storage: Storage
    worker_bytes: int
    probes: Probes | None
    symbols: dict[CallOp, str] = field(default_factory=dict)

    def emit_entry(self, function: FuncOp) -> None:
        f, storage = self.output.new_function(), self.storage
        pointers, workspace = Value(POINTER, "%pointers"), Value(POINTER, "%workspace")
        *ops, returned = function.body.block.ops
        arguments, results = function.body.block.args, returned.operands
        slots: dict[Any, int] = {**storage.slots}
        slots |= {("result", n): n + len(arguments) for n in range(len(results))}
        given = {
            key: f.let(POINTER, f"load ptr, {f.offset(pointers, slot, 'ptr')}")
            for key, slot in slots.items()
            if isinstance(key, SSAValue) or not is_buffer(results[key[1]])
        }
        for argument in (argument for argument in arguments if is_dynamic(argument.type)):
            given |= _unpacked(f, argument, given[argument])
        given |= {"scratch": f.offset(workspace, storage.shared.size), "threads": _THREADS}
        if self.probes:
            given[COUNTERS] = self.probes.start(f)

        def fill(body: Body) -> None:
            for argument in (argument for argument in arguments if not is_buffer(argument)):
                body.values[argument] = body.memory.load(_cell(body.values[argument], argument))
            body.emit(ops)
            for number, result in enumerate(results):
                if not is_buffer(result):
                    cell = _cell(body.values["result", number], result)
                    body.memory.store(body.values[result], cell)
                elif storage.is_dynamic:
                    body.describe_result(result)

        self._finish(f, function, given, workspace, fill)
        self.output.define(f, f"i32 @{ENTRY_SYMBOL}({pointers}, {workspace}, {_THREADS})")

    def emit_kernel(self, kernel: FuncOp) -> str:
        """Gives its symbol. After its own parameters it takes what `call_kernel` adds."""
        f, arena = self.output.new_function(), Value(POINTER, "%arena")
        given: Values = {
            a: Value(POINTER if is_buffer(a) else type_of(a.type), f"%{f.name(a.name_hint)}")
            for a in kernel.args
        }
        given |= {"scratch": Value(POINTER, "%scratch"), "threads": _THREADS}
        given |= {COUNTERS: Value(POINTER, "%counters")} if self.probes else {}
        parameters = ", ".join(map(str, (*given.values(), arena)))
        *ops, _ = kernel.body.block.ops
        self._finish(f, kernel, given, arena, lambda body: body.emit(ops))
        symbol = self.output.new_symbol(f"{kernel.sym_name.data}.kernel")
        self.output.define(f, f"internal i32 {symbol}({parameters}) noinline")
        return symbol

    def call_kernel(self, call: CallOp, body: Body) -> None:
        f, values = body.f, body.values
        arguments = [values[root_of(value)] for value in call.operands]
        arguments += [f.offset(values["scratch"], self.storage.per_worker.places[call].start)]
        arguments += [values["threads"], *([values[COUNTERS]] if self.probes else []), values[call]]
        listed = ", ".join(map(str, arguments))
        status = f.let(I32, f"call i32 {self.symbols[call]}({listed})", "status")
        body.return_unless(f.compare("icmp eq", status, 0), status)

    def run_in_parallel(self, loop: ForOp, body: Body) -> None:
        tasks.run_in_parallel(loop, body, self.worker_bytes)

    def _finish(
        self,
        f: Function,
        function: FuncOp,
        given: Values,
        arena: Value,
        fill: Callable[[Body], None],
    ) -> None:
        """Returns the status of a body that has `given`, and the buffers in the shared arena."""
        own = Pointers(self.storage.shared, self.storage.shared.places)

        def define(inner: Function, values: Values) -> None:
            fill(Body(self, inner, values | own.derived(inner, values)))

        name, given = function.sym_name.data, given | own.passed(f, arena)
        f.do(f"ret {self.output.call_new(f, name, given, define, inlined=not is_kernel(function))}")


def _unpacked(f: Function, argument: SSAValue, descriptor: Value) -> dict[Any, Value]:
    """The address and the sizes in an argument's descriptor."""
    found: dict[Any, Value] = {argument: f.let(POINTER, f"load ptr, {descriptor}")}
    for dim in range(len(shape_of(argument.type))):
        found[Dimension(argument, dim)] = f.let(I64, f"load i64, {size_at(f, descriptor, dim)}")
    return found


def _cell(pointer: Value, scalar: SSAValue) -> Place:
    return Place(pointer, False, scalar.type, Index.of(0))
