"""A parallel loop as a task, which the runtime calls for each iteration."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import accumulate
from math import prod
from typing import Any

from xdsl.dialects import arith
from xdsl.ir import SSAValue

from irc.analysis.buffers import is_buffer, root_of
from irc.analysis.loops import captured_by, is_defined_in, owner_of, perfect_nest, stage_of
from irc.analysis.sizes import sizes_of
from irc.backends.cpu.emitter.body import Body, Surroundings
from irc.backends.cpu.emitter.llvm import I32, I64, POINTER, VOID, Function, Value, literal
from irc.backends.cpu.emitter.output import Pointers, Values, flatten, rebuild
from irc.backends.cpu.emitter.probes import COUNTERS
from irc.backends.cpu.program import ALIGNMENT, PARALLEL_SYMBOL
from irc.dialects.affine import ForOp, LoopKind
from irc.dialects.building import ops_in
from irc.dialects.elements import is_dynamic

_FIELD_BYTES = 8
"""The room for one scalar in a closure."""


def run_in_parallel(loop: ForOp, body: Body, worker_bytes: int) -> None:
    """Directly nested parallel loops share one range of tasks, if they form a rectangle."""
    f, nest = body.f, [loop]
    for inner in perfect_nest(loop)[1:]:
        varies = any(is_defined_in(value, loop) for value in inner.operands)
        if inner.kind is not LoopKind.PARALLEL or inner.trip_count == 0 or varies:
            break
        nest.append(inner)
    ranges: Values = {}
    fixed = {each: each.trip_count for each in nest[1:] if each.trip_count and not each.operands}
    count = literal(I64, prod(fixed.values()))
    for each in nest:
        if each not in fixed:
            lower, upper = body.bounds(each)
            trips = f.intrinsic("smax", f.binary("sub", upper, lower), literal(I64, 0))
            ranges |= {("first", each): lower, ("trips", each): trips}
            count = f.binary("mul", trips, count)
    del ranges["trips", loop]

    used: list[Any] = [*map(root_of, captured_by(loop)), *_sizes_used_in(loop), "scratch"]
    used += [COUNTERS] if body.module.probes else []
    shared = {key: body.values[key] for key in used if not _is_literal(key)} | ranges
    fields = flatten(shared)
    *offsets, size = _offsets(fields)
    closure = f.alloca(size, ALIGNMENT, "closure")
    f.do(f"store i32 0, {closure}")
    for field, offset in zip(fields, offsets, strict=True):
        f.do(f"store {field}, {f.offset(closure, offset)}, align 8")
    task = _emit_task(body.module, nest, shared, list(filter(_is_literal, used)), worker_bytes)
    f.call(VOID, PARALLEL_SYMBOL, [task, closure, count, body.values["threads"]])
    status = f.let(I32, f"load i32, {closure}", "status")
    body.return_unless(f.compare("icmp eq", status, 0), status)


def _emit_task(
    module: Surroundings,
    nest: Sequence[ForOp],
    shared: Values,
    constants: Sequence[SSAValue],
    worker_bytes: int,
) -> Value:
    """A task reads `shared` from its closure, whose first field takes a failure's status."""
    output, arena = module.output, module.storage.per_worker
    f, closure, worker = output.new_function(), Value(POINTER, "%closure"), Value(I64, "%worker")
    fields = flatten(shared)
    loaded = [
        f.let(field.type, f"load {field.type}, {f.offset(closure, offset)}, align 8")
        for field, offset in zip(fields, _offsets(fields), strict=False)
    ]
    given = rebuild(shared, loaded)
    scratch = f.offset(given.pop("scratch"), f.binary("mul", worker, worker_bytes))
    own = Pointers(arena, (r for op in ops_in(nest[0]) for r in op.results if r in arena.places))
    given |= own.passed(f, scratch) | {"task": Value(I64, "%task")}
    if module.probes:
        given[COUNTERS] = module.probes.of_worker(f, given[COUNTERS], worker)

    def fill(inner: Function, values: Values) -> None:
        body = Body(module, inner, values | own.derived(inner, values))
        body.emit(map(owner_of, constants))
        rest = values["task"]
        for loop in reversed(nest):
            step = rest
            if loop is not nest[0]:
                trips = values.get(("trips", loop), loop.trip_count or 1)
                step, rest = (inner.binary(name, rest, trips) for name in ("urem", "udiv"))
            first = values.get(("first", loop), loop.lower[0].constant)
            body.values[loop.variable] = inner.binary("add", step, first)
        body.emit(nest[-1].body.block.ops)

    stage = stage_of(nest[0])
    name = stage.stage.data if stage else nest[0].label
    status = output.call_new(f, name, given, fill)
    f.do(f"br {f.compare('icmp eq', status, 0)}, label %done, label %failed")
    f.start("failed")
    f.do(f"store atomic {status}, {closure} monotonic, align 4")
    f.do("br label %done")
    f.start("done")
    f.do("ret void")
    task = output.new_symbol(f"{name}.task")
    output.define(f, f"internal void {task}({closure}, i64 %task, {worker})")
    return Value(POINTER, task)


def _sizes_used_in(loop: ForOp) -> list[Any]:
    """The variables from outside `loop` in the sizes of the buffers that it works on."""
    values = dict.fromkeys(value for op in ops_in(loop) for value in (*op.operands, *op.results))
    sizes = (size for value in values if is_dynamic(value.type) for size in sizes_of(value))
    return [v for size in sizes for v in size.variables if not is_defined_in(v, loop)]


def _is_literal(key: object) -> bool:
    owner = key.owner if isinstance(key, SSAValue) else None
    return isinstance(owner, arith.ConstantOp) and not is_buffer(owner.result)


def _offsets(fields: Sequence[Value]) -> list[int]:
    """Where each field of a closure starts, after the status, and then where the last one ends."""
    sizes = (_FIELD_BYTES * (field.type.lanes or 1) for field in fields)
    return list(accumulate(sizes, initial=_FIELD_BYTES))
