"""A function as an LLVM module: its entry point, and a task for each parallel loop."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from itertools import accumulate
from math import prod
from typing import Any

from xdsl.dialects import arith
from xdsl.dialects.func import CallOp, FuncOp
from xdsl.ir import Operation, SSAValue

from irc.analysis.buffers import is_buffer, root_of
from irc.analysis.loops import captured_by, is_defined_in, owner_of, perfect_nest, stage_of
from irc.analysis.sizes import sizes_of
from irc.backends.cpu.emitter.body import Body
from irc.backends.cpu.emitter.heap import size_at
from irc.backends.cpu.emitter.llvm import (
    I32,
    I64,
    POINTER,
    VOID,
    Function,
    Value,
    identifier,
    literal,
    type_of,
)
from irc.backends.cpu.emitter.memory import Place
from irc.backends.cpu.emitter.storage import Storage
from irc.backends.cpu.program import ALIGNMENT, ENTRY_SYMBOL, PARALLEL_SYMBOL, Program
from irc.backends.signature import signature_of
from irc.dialects.affine import ForOp, LoopKind
from irc.dialects.building import error_at, position_of
from irc.dialects.elements import is_dynamic, shape_of
from irc.dialects.kernels import kernel_calls
from irc.dialects.sizes import Dimension
from irc.errors import Diagnostic
from irc.index import Index
from irc.targets.cpu import Cpu

_FIELD_BYTES = 8
"""The room for one scalar in a closure."""


def emit(function: FuncOp, cpu: Cpu) -> Program:
    """Translates a function that holds only loops, buffers, vectors and scalar ops."""
    return _Module(function, cpu).program()


class _Module:
    """Code goes into functions whose buffers are `noalias` parameters, which LLVM then inlines."""

    def __init__(self, function: FuncOp, cpu: Cpu) -> None:
        returned = function.get_return_op()
        if returned is None or len(function.body.blocks) != 1:
            raise error_at(function, "cannot translate a function with several blocks")
        self.function, self.cpu, self.results = function, cpu, list(returned.operands)
        self.storage = Storage(function, self.results)
        self._calls = kernel_calls(function)
        self._storages = {kernel: Storage(kernel, []) for kernel in {*self._calls.values()}}
        self._kernels: dict[FuncOp, str] = {}
        others = self._storages.values()
        self._own_bytes = self.storage.shared.size, self.storage.per_worker.size
        self.shared_bytes = self._own_bytes[0] + max((s.shared.size for s in others), default=0)
        self.worker_bytes = self._own_bytes[1] + max((s.per_worker.size for s in others), default=0)
        self.lanes = cpu.lanes()
        self._failures: dict[Diagnostic, int] = {}
        self._declarations: dict[str, str] = {}
        self._definitions: list[str] = []

    def program(self) -> Program:
        entry = self.storage
        for kernel in dict.fromkeys(self._calls.values()):
            self.storage = self._storages[kernel]
            self._kernels[kernel] = self._emit_kernel(kernel)
        self.storage = entry
        self._emit_entry()
        bits = self.cpu.vector_bits
        widths = f'"min-legal-vector-width"="{bits}" "prefer-vector-width"="{bits}"'
        parts = [
            *self._definitions,
            "\n".join(self._declarations.values()),
            f'attributes #0 = {{ nounwind "no-builtins" {widths} }}\n',
        ]
        return Program(
            llvm="\n\n".join(parts),
            signature=signature_of(self.function),
            constants=tuple(self.storage.constants),
            shared_bytes=self.shared_bytes,
            worker_bytes=self.worker_bytes,
            failures=tuple(self._failures),
            is_dynamic=self.storage.is_dynamic,
            shared_descriptors=self.storage.shared.descriptors,
            worker_descriptors=self.storage.per_worker.descriptors,
        )

    def failure(self, op: Operation, message: str) -> int:
        failure = Diagnostic(message, position_of(op))
        return self._failures.setdefault(failure, len(self._failures) + 1)

    def _emit_entry(self) -> None:
        f, storage = Function(self.cpu, self._declarations), self.storage
        pointers, workspace = Value(POINTER, "%pointers"), Value(POINTER, "%workspace")
        arguments = self.function.body.block.args
        slots: dict[Any, int] = {**storage.slots}
        slots |= {("result", n): n + len(arguments) for n in range(len(self.results))}
        given = {
            key: f.let(POINTER, f"load ptr, {f.offset(pointers, slot, 'ptr')}")
            for key, slot in slots.items()
            if isinstance(key, SSAValue) or not is_buffer(self.results[key[1]])
        }
        for argument in (argument for argument in arguments if is_dynamic(argument.type)):
            given |= _unpacked(f, argument, given[argument])
        given |= {key: f.offset(workspace, at) for key, at in storage.shared.offsets.items()}
        given |= {"scratch": f.offset(workspace, self.shared_bytes)}
        if self._calls:
            given |= {"private": f.offset(workspace, storage.shared.size)}
        given |= {"threads": Value(I64, "%threads")}

        def fill(body: Body) -> None:
            for argument in (argument for argument in arguments if not is_buffer(argument)):
                body.values[argument] = body.memory.load(_cell(body.values[argument], argument))
            body.emit(list(self.function.body.block.ops)[:-1])
            for number, result in enumerate(self.results):
                if not is_buffer(result):
                    cell = _cell(body.values["result", number], result)
                    body.memory.store(body.values[result], cell)
                elif storage.is_dynamic:
                    body.describe_result(result)

        f.do(f"ret {self._call_new(f, self.function.sym_name.data, given, fill)}")
        header = f"define i32 @{ENTRY_SYMBOL}({pointers}, {workspace}, i64 %threads) #0"
        self._definitions.append(f.text(header))

    def _emit_kernel(self, kernel: FuncOp) -> str:
        f = Function(self.cpu, self._declarations)
        given: dict[Any, Value] = {
            a: Value(POINTER if is_buffer(a) else type_of(a.type), f"%{f.name(a.name_hint)}")
            for a in kernel.args
        }
        given |= {"scratch": Value(POINTER, "%scratch"), "threads": Value(I64, "%threads")}
        private = Value(POINTER, "%private")
        parameters = ", ".join(map(str, (*given.values(), private)))
        given |= {key: f.offset(private, at) for key, at in self.storage.shared.offsets.items()}
        name, ops = kernel.sym_name.data, list(kernel.body.block.ops)[:-1]
        f.do(f"ret {self._call_new(f, name, given, lambda body: body.emit(ops))}")
        symbol = self._new_symbol(f"{name}.kernel")
        self._definitions.append(f.text(f"define internal i32 {symbol}({parameters}) noinline #0"))
        return symbol

    def call_kernel(self, call: CallOp, body: Body) -> None:
        f, values = body.f, body.values
        arguments = [values[root_of(value)] for value in call.operands]
        arguments += [f.offset(values["scratch"], self._own_bytes[1]), values["threads"]]
        listed = ", ".join(map(str, (*arguments, values["private"])))
        status = f.let(I32, f"call i32 {self._kernels[self._calls[call]]}({listed})", "status")
        body.return_unless(f.compare("icmp eq", status, 0), status)

    def run_in_parallel(self, loop: ForOp, body: Body) -> None:
        """Directly nested parallel loops share one range of tasks, if they form a rectangle."""
        f, nest = body.f, [loop]
        for inner in perfect_nest(loop)[1:]:
            varies = any(is_defined_in(value, loop) for value in inner.operands)
            if inner.kind is not LoopKind.PARALLEL or inner.trip_count == 0 or varies:
                break
            nest.append(inner)
        ranges: dict[Any, Value] = {}
        fixed = {
            each: each.trip_count for each in nest[1:] if each.trip_count and not each.operands
        }
        count = literal(I64, prod(fixed.values()))
        for each in nest:
            if each not in fixed:
                lower, upper = body.bounds(each)
                trips = f.intrinsic("smax", f.binary("sub", upper, lower), literal(I64, 0))
                ranges |= {("first", each): lower, ("trips", each): trips}
                count = f.binary("mul", trips, count)
        del ranges["trips", loop]

        used = [root_of(value) for value in captured_by(loop)]
        used += _sizes_used_in(loop)
        shared = {key: body.values[key] for key in (*used, "scratch") if not _is_literal(key)}
        shared |= ranges
        fields = _flatten(shared)
        *offsets, size = _offsets(fields)
        closure = f.alloca(size, ALIGNMENT, "closure")
        f.do(f"store i32 0, {closure}")
        for field, offset in zip(fields, offsets, strict=True):
            f.do(f"store {field}, {f.offset(closure, offset)}, align 8")
        task = self._emit_task(nest, shared, [value for value in used if _is_literal(value)])
        f.call(VOID, PARALLEL_SYMBOL, [task, closure, count, body.values["threads"]])
        status = f.let(I32, f"load i32, {closure}", "status")
        body.return_unless(f.compare("icmp eq", status, 0), status)

    def _emit_task(
        self, nest: Sequence[ForOp], shared: dict[Any, Any], constants: Sequence[SSAValue]
    ) -> Value:
        """A task reads `shared` from its closure, whose first field takes a failure's status."""
        f, arena = Function(self.cpu, self._declarations), self.storage.per_worker
        closure, worker = Value(POINTER, "%closure"), Value(I64, "%worker")
        fields = _flatten(shared)
        loaded = [
            f.let(field.type, f"load {field.type}, {f.offset(closure, offset)}, align 8")
            for field, offset in zip(fields, _offsets(fields), strict=False)
        ]
        given = _rebuild(shared, loaded)
        scratch = f.offset(given.pop("scratch"), f.binary("mul", worker, self.worker_bytes))
        own = (result for op in nest[0].walk() for result in op.results if result in arena.offsets)
        given |= {buffer: f.offset(scratch, arena.offsets[buffer]) for buffer in own}
        given["task"] = Value(I64, "%task")

        def fill(body: Body) -> None:
            body.emit(map(owner_of, constants))
            rest = body.values["task"]
            for loop in reversed(nest):
                step = rest
                if loop is not nest[0]:
                    trips = body.values.get(("trips", loop), loop.trip_count or 1)
                    step, rest = (body.f.binary(name, rest, trips) for name in ("urem", "udiv"))
                first = body.values.get(("first", loop), loop.lower[0].constant)
                body.values[loop.variable] = body.f.binary("add", step, first)
            body.emit(nest[-1].body.block.ops)

        stage = stage_of(nest[0])
        name = stage.stage.data if stage else nest[0].label
        status = self._call_new(f, name, given, fill)
        f.do(f"br {f.compare('icmp eq', status, 0)}, label %done, label %failed")
        f.start("failed")
        f.do(f"store atomic {status}, {closure} monotonic, align 4")
        f.do("br label %done")
        f.start("done")
        f.do("ret void")
        task = self._new_symbol(f"{name}.task")
        header = f"define internal void {task}({closure}, i64 %task, {worker}) #0"
        self._definitions.append(f.text(header))
        return Value(POINTER, task)

    def _call_new(
        self, caller: Function, name: str, given: dict[Any, Any], fill: Callable[[Body], None]
    ) -> Value:
        """Defines a function that takes `given` and that `fill` writes. Calls it for its status."""
        body, arguments = Body(self, Function(self.cpu, self._declarations)), _flatten(given)
        hints = [_hint(key) for key, value in given.items() for _ in _flatten({key: value})]
        parameters = [
            Value(argument.type, f"%{body.f.name(hint)}")
            for argument, hint in zip(arguments, hints, strict=True)
        ]
        body.values.update(_rebuild(given, parameters))
        fill(body)
        body.f.do("ret i32 0")
        declared = (f"ptr noalias {p.text}" if p.type == POINTER else str(p) for p in parameters)
        symbol = self._new_symbol(name)
        header = f"define internal i32 {symbol}({', '.join(declared)}) #0"
        self._definitions.append(body.f.text(header))
        return caller.let(I32, f"call i32 {symbol}({', '.join(map(str, arguments))})", "status")

    def _new_symbol(self, name: str) -> str:
        """The number keeps it apart from every other symbol, whatever the user's name is."""
        return f"@irc.{identifier(name)}.{len(self._definitions)}"


def _unpacked(f: Function, argument: SSAValue, descriptor: Value) -> dict[Any, Value]:
    """The address and the sizes in an argument's descriptor."""
    found: dict[Any, Value] = {argument: f.let(POINTER, f"load ptr, {descriptor}")}
    for dim in range(len(shape_of(argument.type))):
        found[Dimension(argument, dim)] = f.let(I64, f"load i64, {size_at(f, descriptor, dim)}")
    return found


def _sizes_used_in(loop: ForOp) -> list[Any]:
    """The variables from outside `loop` in the sizes of the buffers that it works on."""
    values = dict.fromkeys(value for op in loop.walk() for value in (*op.operands, *op.results))
    sizes = (size for value in values if is_dynamic(value.type) for size in sizes_of(value))
    return [v for size in sizes for v in size.variables if not is_defined_in(v, loop)]


def _cell(pointer: Value, scalar: SSAValue) -> Place:
    return Place(pointer, False, scalar.type, Index.of(0))


def _is_literal(key: object) -> bool:
    owner = key.owner if isinstance(key, SSAValue) else None
    return isinstance(owner, arith.ConstantOp) and not is_buffer(owner.result)


def _hint(key: object) -> str | None:
    return key.name_hint if isinstance(key, SSAValue) else key if isinstance(key, str) else None


def _offsets(fields: Sequence[Value]) -> list[int]:
    """Where each field of a closure starts, after the status, and then where the last one ends."""
    sizes = (_FIELD_BYTES * (field.type.lanes or 1) for field in fields)
    return list(accumulate(sizes, initial=_FIELD_BYTES))


def _flatten(values: dict[Any, Any]) -> list[Value]:
    """The scalars and registers in `values`."""
    rows = (row for v in values.values() for row in ([[v]] if isinstance(v, Value) else v))
    return [value for row in rows for value in row]


def _rebuild(like: dict[Any, Any], values: Sequence[Value]) -> dict[Any, Any]:
    """The inverse of `_flatten`."""
    rest = iter(values)
    return {
        key: next(rest) if isinstance(old, Value) else [[next(rest) for _ in row] for row in old]
        for key, old in like.items()
    }
