"""The ops of one function's body."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import reduce
from itertools import product
from typing import Any, Protocol

from xdsl.dialects import arith
from xdsl.dialects.cf import AssertOp
from xdsl.dialects.func import CallOp
from xdsl.ir import Attribute, Operation, SSAValue

from irc.analysis.bounds import inside_conditions, is_safe
from irc.analysis.buffers import ALIASING_OPS, is_buffer, root_of
from irc.analysis.sizes import is_asserted, sizes_of
from irc.backends import failures
from irc.backends.cpu.emitter import heap
from irc.backends.cpu.emitter.arithmetic import apply
from irc.backends.cpu.emitter.indices import Indices, as_value
from irc.backends.cpu.emitter.llvm import I32, I64, POINTER, Function, Value, literal, number
from irc.backends.cpu.emitter.memory import Memory, Place
from irc.backends.cpu.emitter.output import Output, Values
from irc.backends.cpu.emitter.probes import Probes
from irc.backends.cpu.emitter.registers import Registers, pieces, reduce_lanes, transpose
from irc.backends.cpu.emitter.storage import Storage, is_in_task
from irc.backends.cpu.program import ALIGNMENT
from irc.dialects import accel, affine, vector
from irc.dialects.affine import ForOp, LoopKind
from irc.dialects.building import error_at
from irc.dialects.elements import array_of, bytes_of, dtype_of, element_of, is_dynamic, shape_of
from irc.dialects.indexed import AccessOp, Lane
from irc.dialects.scalars import SCALAR_OPS, predicate_of
from irc.dialects.sizes import Dimension
from irc.index import Index


class Surroundings(Protocol):
    """What a body needs of the module that it is in."""

    output: Output
    storage: Storage
    probes: Probes | None

    def run_in_parallel(self, loop: ForOp, body: Body) -> None: ...

    def call_kernel(self, call: CallOp, body: Body) -> None: ...


class Body:
    """`values` has a `Value` for each scalar and root buffer, and `Registers` for each vector.

    It has each `Dimension` of an argument too. A buffer on the heap starts as its descriptor.
    """

    def __init__(self, module: Surroundings, function: Function, values: Values) -> None:
        self.module, self.f, self.values = module, function, values
        self.lanes = function.cpu.lanes()
        self.indices = Indices(function, self.values)
        self.memory = Memory(function, self.indices)
        self._places: dict[AccessOp, tuple[Place, Sequence[Index]]] = {}
        self._descriptors: dict[SSAValue, Value] = {}

    def emit(self, ops: Iterable[Operation]) -> None:
        for op in ops:
            if self.module.probes is None:
                value = self._emit(op)
            else:
                with self.module.probes.around(op, self.f, self.values):
                    value = self._emit(op)
            if value is not None:
                self.values[op.results[0]] = value

    def _emit(self, op: Operation) -> Value | Registers | None:
        """Gives the op's result, if it has one that is not known already."""
        match op:
            case _ if op.name in SCALAR_OPS:
                return self._apply(op, op.name, [self.values[value] for value in op.operands])
            case _ if op.name.startswith("irc_vector."):
                return self._emit_vector(op)
            case affine.LoadOp():
                return self.memory.load(self._place(op))
            case affine.StoreOp():
                self.memory.store(self.values[op.value], self._place(op))
            case affine.AccumulateOp():
                place, combine = self._place(op), self._combiner(op.combiner.data, op.value.type)
                self.memory.store(combine(self.memory.load(place), self.values[op.value]), place)
            case affine.IndexOp():
                return self.index(op.indices[0])
            case affine.DimOp():
                given = self.values.get(Dimension(op.source, op.dimension))
                return given or self.index(sizes_of(op.source)[op.dimension])
            case affine.TestOp() if is_asserted(op):
                return as_value(self.indices.holds_exactly(map(self.indices.fixed, op.indices)))
            case affine.TestOp():
                return as_value(self.indices.holds(map(self.indices.fixed, op.indices)))
            case arith.ConstantOp() if not shape_of(op.result.type) and not is_buffer(op.result):
                return number(array_of(op.value), op.result.type)
            case affine.AllocOp() if op.result in self.module.storage.stack:
                return self.f.alloca(bytes_of(op.result.type), ALIGNMENT, op.result.name_hint)
            case affine.AllocOp() if self.module.storage.is_on_heap(op):
                return self._allocate(op)
            case affine.ViewOp() if is_dynamic(op.source.type) or is_dynamic(op.result.type):
                self._check_view(op)
            case affine.PrefetchOp():
                base, element = self.values[root_of(op.buffer)], element_of(op.buffer.type)
                place = Place(base, False, element, self.indices.fixed(op.indices[0]))
                self.memory.prefetch(place, op.count.value.data)
            case accel.TokenOp():
                pass
            case affine.StageOp() | accel.RegionOp():
                self.emit(op.body.block.ops)
            case ForOp():
                self._loop(op)
            case affine.IfOp():
                self._branch(op)
            case CallOp():
                self.module.call_kernel(op, self)
            case AssertOp():
                self._require(self.values[op.arg], op, op.msg.data)
            case affine.AllocOp() | arith.ConstantOp() if is_buffer(op.results[0]):
                pass
            case _ if not isinstance(op, ALIASING_OPS):
                raise error_at(op, f"cannot translate '{op.name}' to LLVM")
        return None

    def _emit_vector(self, op: Operation) -> Value | Registers | None:
        f, indices = self.f, self.indices
        match op:
            case vector.LoadOp():
                place = self._place(op)
                return self._each(op.result, lambda at, n: self.memory.load_lanes(place.at(at), n))
            case vector.StoreOp():
                place = self._place(op)
                for row, registers in enumerate(self.values[op.value]):
                    for register, lanes in zip(registers, self._pieces(op.value), strict=True):
                        self.memory.store_lanes(register, place.at({Lane.ROW: row}), lanes)
                return None
            case vector.IndexOp():
                index = indices.fixed(op.indices[0])
                return self._each(
                    op.result,
                    lambda at, n: indices.vector(
                        [index.substitute({**at, Lane.LANE: i}) for i in n]
                    ),
                )
            case vector.TestOp():
                tests = [indices.fixed(index) for index in op.indices]
                return self._each(
                    op.result,
                    lambda at, n: as_value(
                        indices.mask((t.substitute(at) for t in tests), n), len(n)
                    ),
                )
            case vector.SplatOp():
                lengths = {len(lanes) for lanes in self._pieces(op.result)}
                splats = {n: f.splat(self.values[op.scalar], n) for n in sorted(lengths)}
                return self._each(op.result, lambda _, lanes: splats[len(lanes)])
            case vector.TransposeOp():
                return transpose(f, self.values[op.source], self.lanes)
            case vector.ReduceOp():
                combine = self._combiner(op.combiner.data, op.result.type)
                return reduce_lanes(f, self.values[op.source], combine)
        name = op.function.data if isinstance(op, vector.MapOp) else "llvm.fmuladd"
        rows = zip(*(self.values[value] for value in op.operands), strict=True)
        return [[self._apply(op, name, parts) for parts in zip(*row, strict=True)] for row in rows]

    def _pieces(self, value: SSAValue) -> list[range]:
        return pieces(shape_of(value.type)[-1], self.lanes)

    def _each(
        self, result: SSAValue, build: Callable[[Mapping[Any, int], range], Value]
    ) -> Registers:
        """Builds each register of a vector, from its row and its lanes."""
        rows = range((1, *shape_of(result.type))[-2])
        return [[build({Lane.ROW: row}, lanes) for lanes in self._pieces(result)] for row in rows]

    def _apply(self, op: Operation, name: str, arguments: Sequence[Value]) -> Value:
        elements, result = [element_of(t) for t in op.operand_types], element_of(op.results[0].type)
        return apply(self.f, name.split(".")[1], arguments, elements, result, predicate_of(op))

    def _combiner(self, name: str, element: Attribute) -> Callable[[Value, Value], Value]:
        return lambda a, b: apply(self.f, name, [a, b], [element, element], element)

    def index(self, index: Index) -> Value:
        return self.indices.scalar(self.indices.fixed(index))

    def _place(self, op: AccessOp) -> Place:
        """Checks at run time an access that is not known to be in bounds."""
        if op not in self._places:
            root = root_of(op.source)
            place = Place.of(op, self.values[root], root in self.module.storage.stack)
            self._places[op] = place, (() if is_safe(op) else _at_every_lane(op))
        place, conditions = self._places[op]
        if conditions:
            inside = as_value(self.indices.holds(map(self.indices.fixed, conditions)))
            self._require(inside, op, failures.outside(op.source))
        return place.at(self.indices.known)._replace(base=self.values[root_of(op.source)])

    # Run-time sizes

    def _sizes(self, buffer: SSAValue) -> list[Value]:
        return [self.index(size) for size in sizes_of(buffer)]

    def _allocate(self, op: affine.AllocOp) -> Value:
        f, buffer = self.f, op.result
        descriptor = self._descriptors.setdefault(buffer, self.values[buffer])
        sizes, item_bytes = self._sizes(buffer), dtype_of(buffer.type).itemsize
        self._require(heap.is_allowed(f, sizes, item_bytes), op, failures.bad_size(buffer))
        block = heap.reserve(f, descriptor, sizes, item_bytes)
        is_there = f.compare("icmp ne", block, Value(POINTER, "null"))
        self._require(is_there, op, failures.no_memory(buffer))
        return block

    def _check_view(self, op: affine.ViewOp) -> None:
        f, sizes = self.f, self._sizes(op.result)
        allowed = heap.is_allowed(f, sizes, dtype_of(op.result.type).itemsize)
        fits = f.binary("and", allowed, heap.are_as_many(f, sizes, self._sizes(op.source)))
        self._require(fits, op, failures.bad_view(op.source, op.result))

    def describe_result(self, result: SSAValue) -> None:
        """Writes the sizes of a result into its descriptor."""
        descriptor = self._descriptors[root_of(result)]
        for dim, size in enumerate(self._sizes(result)):
            self.f.do(f"store {size}, {heap.size_at(self.f, descriptor, dim)}")

    # Control flow

    def bounds(self, loop: ForOp) -> tuple[Value, Value]:
        def extreme(name: str, bounds: Sequence[Index]) -> Value:
            return reduce(lambda a, b: self.f.intrinsic(name, a, b), map(self.index, bounds))

        return extreme("smax", loop.lower), extreme("smin", loop.upper)

    def _loop(self, loop: ForOp) -> None:
        if loop.kind is LoopKind.PARALLEL and not is_in_task(loop):
            self.module.run_in_parallel(loop, self)
        elif loop.kind is LoopKind.UNROLLED and loop.trip_count is not None:
            self._unroll(loop, loop.trip_count)
        else:
            self._count(loop)

    def _unroll(self, loop: ForOp, count: int) -> None:
        start = self.indices.fixed(loop.lower[0])
        for step in range(count):
            self.indices.known[loop.variable] = start + step
            self.values[loop.variable] = self.indices.scalar(start + step)
            self.emit(loop.body.block.ops)
        self.indices.known.pop(loop.variable, None)

    def _count(self, loop: ForOp) -> None:
        f, (lower, upper) = self.f, self.bounds(loop)
        head, latch, done = (f.name(f"{loop.label}.{part}") for part in ("loop", "latch", "done"))
        following, before = Value(I64, f"%{f.name(f'{loop.label}.next')}"), f.block
        f.do(f"br {f.compare('icmp slt', lower, upper)}, label %{head}, label %{done}")
        f.start(head)
        incoming = f"[{lower.text}, %{before}], [{following.text}, %{latch}]"
        counter = self.values[loop.variable] = f.let(I64, f"phi i64 {incoming}", loop.label)
        self.emit(loop.body.block.ops)
        f.do(f"br label %{latch}")
        f.start(latch)
        f.do(f"{following.text} = add nsw {counter}, 1")
        f.do(f"br {f.compare('icmp slt', following, upper)}, label %{head}, label %{done}")
        f.start(done)

    def _branch(self, op: affine.IfOp) -> None:
        f = self.f
        then, otherwise, done = map(f.name, ("then", "else", "join"))
        f.do(f"br {self.values[op.condition]}, label %{then}, label %{otherwise}")
        for label, region in ((then, op.then), (otherwise, op.otherwise)):
            f.start(label)
            self.emit(region.block.ops)
            f.do(f"br label %{done}")
        f.start(done)

    def _require(self, condition: Value, op: Operation, message: str) -> None:
        self.return_unless(condition, literal(I32, self.module.output.failure(op, message)))

    def return_unless(self, condition: Value, status: Value) -> None:
        f = self.f
        holds, fails = f.name("holds"), f.name("fails")
        f.do(f"br {condition}, label %{holds}, label %{fails}")
        f.start(fails)
        f.do(f"ret {status}")
        f.start(holds)


def _at_every_lane(op: AccessOp) -> list[Index]:
    """The conditions for `op` to be in bounds. A linear one is tightest at a first or last lane."""
    conditions = []
    for condition in inside_conditions(op):
        choices = ((0, n - 1) if condition.is_linear else range(n) for n in op.lanes.values())
        for corner in product(*choices):
            conditions.append(condition.substitute(dict(zip(op.lanes, corner, strict=True))))
    return list(dict.fromkeys(conditions))
