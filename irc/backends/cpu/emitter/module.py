"""A function as an LLVM module: its entry point, and a task for each parallel loop."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from itertools import accumulate
from math import prod
from typing import Any

from xdsl.dialects import arith
from xdsl.dialects.func import FuncOp
from xdsl.ir import Operation, SSAValue

from irc.analysis.buffers import root_of
from irc.analysis.loops import captured_by, owner_of, perfect_nest, stage_of
from irc.backends.cpu.emitter.body import Body
from irc.backends.cpu.emitter.llvm import (
    I32,
    I64,
    POINTER,
    VOID,
    Function,
    Value,
    identifier,
    literal,
)
from irc.backends.cpu.emitter.memory import Place
from irc.backends.cpu.emitter.storage import Storage, is_buffer
from irc.backends.cpu.program import ALIGNMENT, ENTRY_SYMBOL, PARALLEL_SYMBOL, Program
from irc.backends.signature import signature_of
from irc.dialects.affine import ForOp, LoopKind
from irc.dialects.building import error_at, position_of
from irc.errors import Diagnostic
from irc.index import Index, strides_of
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
        self.lanes = cpu.lanes()
        self._failures: dict[Diagnostic, int] = {}
        self._declarations: dict[str, str] = {}
        self._definitions: list[str] = []

    def program(self) -> Program:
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
            shared_bytes=self.storage.shared.size,
            worker_bytes=self.storage.per_worker.size,
            failures=tuple(self._failures),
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
        given |= {key: f.offset(workspace, at) for key, at in storage.shared.offsets.items()}
        given |= {"scratch": f.offset(workspace, storage.shared.size)}
        given |= {"threads": Value(I64, "%threads")}

        def fill(body: Body) -> None:
            for argument in (argument for argument in arguments if not is_buffer(argument)):
                body.values[argument] = body.memory.load(_cell(body.values[argument], argument))
            body.emit(list(self.function.body.block.ops)[:-1])
            for number, result in enumerate(self.results):
                if not is_buffer(result):
                    cell = _cell(body.values["result", number], result)
                    body.memory.store(body.values[result], cell)

        f.do(f"ret {self._call_new(f, self.function.sym_name.data, given, fill)}")
        header = f"define i32 @{ENTRY_SYMBOL}({pointers}, {workspace}, i64 %threads) #0"
        self._definitions.append(f.text(header))

    def run_in_parallel(self, loop: ForOp, body: Body) -> None:
        """Directly nested parallel loops of constant length share one range of tasks."""
        f, nest = body.f, [loop]
        for inner in perfect_nest(loop)[1:]:
            if inner.kind is not LoopKind.PARALLEL or not inner.trip_count or inner.operands:
                break
            nest.append(inner)
        lower, upper = body.bounds(loop)
        trips = f.intrinsic("smax", f.binary("sub", upper, lower), literal(I64, 0))
        count = f.binary("mul", trips, prod(inner.trip_count or 0 for inner in nest[1:]))

        used = [root_of(value) for value in captured_by(loop)]
        shared = {key: body.values[key] for key in (*used, "scratch") if not _is_literal(key)}
        shared["first"] = lower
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
        scratch = f.offset(given.pop("scratch"), f.binary("mul", worker, arena.size))
        own = (result for op in nest[0].walk() for result in op.results if result in arena.offsets)
        given |= {buffer: f.offset(scratch, arena.offsets[buffer]) for buffer in own}
        given["task"] = Value(I64, "%task")

        def fill(body: Body) -> None:
            body.emit(map(owner_of, constants))
            sizes = [1, *(inner.trip_count or 0 for inner in nest[1:])]
            for loop, size, stride in zip(nest, sizes, strides_of(sizes), strict=True):
                step = body.f.binary("udiv", body.values["task"], stride)
                if loop is nest[0]:
                    body.values[loop.variable] = body.f.binary("add", step, body.values["first"])
                else:
                    step = body.f.binary("urem", step, size)
                    body.values[loop.variable] = body.f.binary("add", step, loop.lower[0].constant)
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
