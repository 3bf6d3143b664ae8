"""The ops of one function as statements. A vector is computed lane by lane."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from math import prod
from typing import ClassVar

from xdsl.dialects import arith
from xdsl.dialects.builtin import i1
from xdsl.dialects.cf import AssertOp
from xdsl.dialects.func import ReturnOp
from xdsl.ir import Attribute, Operation, SSAValue

from irc.analysis.bounds import is_safe
from irc.analysis.buffers import ALIASING_OPS, is_buffer
from irc.analysis.sizes import is_asserted
from irc.backends import failures
from irc.backends.c.arithmetic import Arithmetic
from irc.backends.c.expressions import TRUE, Expression, binary, integer, simple, unary
from irc.backends.c.indices import Indices, Span
from irc.backends.c.memory import Buffer, Memory, at_each_lane
from irc.backends.c.names import quoted
from irc.backends.c.values import Lanes, Values
from irc.backends.c.writer import Writer
from irc.dialects import affine, vector
from irc.dialects.affine import ForOp, LoadLike, LoopKind
from irc.dialects.building import error_at, position_of
from irc.dialects.elements import INDEX, array_of, dtype_of, element_of, is_dynamic, shape_of
from irc.dialects.functions import is_strict
from irc.dialects.indexed import AccessOp, IndexedOp
from irc.dialects.scalars import SCALAR_OPS, predicate_of
from irc.errors import Diagnostic
from irc.index import Index


@dataclass
class Unit:
    """What the functions of one file share."""

    names: set[str] = field(default_factory=set)
    """Those that no variable may have."""
    helpers: dict[str, str] = field(default_factory=dict)
    failures: dict[Diagnostic, int] = field(default_factory=dict)

    def failure(self, op: Operation, message: str) -> int:
        """The status that reports `message` at `op`."""
        failure = Diagnostic(message, position_of(op))
        return self.failures.setdefault(failure, len(self.failures) + 1)


class Body:
    """A function that returns the status of a check that fails. All its shapes are static."""

    LANGUAGE: ClassVar = "C"
    ARITHMETIC: ClassVar[type[Arithmetic]] = Arithmetic
    MEMORY: ClassVar[type[Memory]] = Memory
    UNROLL: ClassVar[str | None] = None
    """The line that asks for a loop to be unrolled."""

    def __init__(self, unit: Unit, function: Operation) -> None:
        self.unit, self.writer = unit, Writer(unit.names)
        self.arithmetic = self.ARITHMETIC(unit.helpers, is_strict(function))
        self.values = Values(self.writer)
        self.indices = Indices(self.arithmetic, self.values.scalar)
        self.memory = self.MEMORY(self.writer, self.values, self.indices, self.arithmetic)

    def parameter(self, value: SSAValue, name: str, is_written: bool = False) -> str:
        """Declares a scalar, or a pointer to a buffer."""
        if not is_buffer(value):
            self.values.define(value, [simple(name, type := self.type_of(value))], type)
            return f"{type} {name}"
        self.memory.buffers[value] = Buffer(name)
        stored = self.arithmetic.stored_type(element_of(value.type))
        return f"{'' if is_written else 'const '}{stored} *{name}"

    def type_of(self, value: SSAValue) -> str:
        span = self.indices.spans.get(value)
        return span.type if span else self.arithmetic.type(element_of(value.type))

    def emit(self, ops: Iterable[Operation]) -> None:
        for op in ops:
            if any(is_dynamic(value.type) for value in (*op.operands, *op.results)):
                raise error_at(op, f"cannot translate a size of '?' to {self.LANGUAGE}")
            try:
                lanes = self.translate(op)
            except OverflowError as error:
                raise error_at(op, str(error)) from None
            if lanes is not None:
                self.values.define(op.results[0], lanes, self.type_of(op.results[0]))

    def translate(self, op: Operation) -> Lanes | None:
        """Writes the statements of `op`, and gives its result if that is a scalar or a vector."""
        match op:
            case _ if op.name in SCALAR_OPS:
                return self._apply(op, op.name)
            case LoadLike():
                return self.memory.load(op, self.check(op))
            case affine.StoreOp() | vector.StoreOp():
                self.memory.store(op, self.values.take(op.value), self.check(op))
            case affine.AccumulateOp():
                term, allowed = self.values.scalar(op.value), self.check(op)
                (total,) = self.memory.load(op)
                self.memory.store(
                    op, [self._combine(op.combiner.data, op.value.type, total, term)], allowed
                )
            case affine.IndexOp() | vector.IndexOp():
                return self._index(op)
            case affine.TestOp() | vector.TestOp():
                exactly = isinstance(op, affine.TestOp) and is_asserted(op)
                return self._test(op, exactly)
            case affine.DimOp():
                return [integer(shape_of(op.source.type)[op.dimension])]
            case arith.ConstantOp() if not is_buffer(op.result):
                return self._constant(op)
            case arith.ConstantOp() | affine.AllocOp() if op.results[0] in self.memory.buffers:
                pass
            case affine.AllocOp():
                self.allocate(op.result)
            case affine.StageOp():
                self.values.settle()
                self.writer.comment(quoted(op.stage.data))
                self.emit(op.body.block.ops)
            case ForOp():
                self._loop(op)
            case affine.IfOp():
                self._branch(op)
            case AssertOp():
                self.require(self.values.scalar(op.arg), op, op.msg.data)
            case _ if op.name.startswith("irc_vector."):
                return self._vector(op)
            case _ if not isinstance(op, (*ALIASING_OPS, affine.PrefetchOp, ReturnOp)):
                raise error_at(op, f"cannot translate '{op.name}' to {self.LANGUAGE}")
        return None

    def allocate(self, buffer: SSAValue, qualifiers: str = "") -> None:
        type = self.arithmetic.stored_type(element_of(buffer.type))
        self.writer.line(f"{qualifiers}{type} {self.memory.declarator(buffer)};")

    # Checks

    def check(self, op: AccessOp) -> Expression:
        """Checks an access that may be out of bounds. Gives whether it may then go ahead."""
        if is_safe(op):
            return TRUE
        self.require(self.memory.conditions(op), op, failures.outside(op.source))
        return TRUE

    def require(self, condition: Expression, op: Operation, message: str) -> None:
        if condition is not TRUE:
            self.writer.line(f"if ({unary('!', condition)}) {self.failing(op, message)}")

    def failing(self, op: Operation, message: str) -> str:
        """The statement that reports a failure."""
        return f"return {self.unit.failure(op, message)};"

    # Values

    def _constant(self, op: arith.ConstantOp) -> Lanes:
        numbers, element = array_of(op.value), element_of(op.result.type)
        if op.result.type == INDEX:
            self.indices.spans[op.result] = Span(int(numbers), int(numbers))
        return [
            self.arithmetic.constant(each.reshape(()), element) for each in numbers.reshape(-1, 1)
        ]

    def _index(self, op: IndexedOp) -> Lanes:
        lanes = [self.indices.tidy(index) for (index,) in at_each_lane(op)]
        self.indices.spans[op.results[0]] = Span.around(map(self.indices.span, lanes))
        return [self.indices.value(lane) for lane in lanes]

    def _test(self, op: IndexedOp, exactly: bool) -> Lanes:
        indices, repeats = self.indices, self.memory.repeats
        lanes = [[*map(indices.tidy, lane)] for lane in at_each_lane(op)]
        unsure = [(c, "n") for lane in lanes for c in lane if indices.span(c).low < 0]
        repeats.declare(unsure)
        return [indices.holds(map(repeats.shorten, lane), exactly) for lane in lanes]

    def _apply(self, op: Operation, function: str) -> Lanes:
        name, result = function.split(".")[1], op.results[0]
        elements = [element_of(type) for type in op.operand_types]
        if name == "index_cast" and (bits := 8 * dtype_of(elements[0]).itemsize) < 64:
            self.indices.spans[result] = Span(-(1 << bits - 1), (1 << bits - 1) - 1)
        operands = [self.values.take(value) for value in op.operands]
        if name == "select" or elements[0] == i1:
            # C would skip an operand that it does not need, and its loads with it.
            for number, value in list(enumerate(op.operands))[1:]:
                if any(lane.reads for lane in operands[number]):
                    operands[number] = self.values.named(operands[number], self.type_of(value))
        element, predicate = element_of(result.type), predicate_of(op)
        return [
            self.arithmetic.apply(name, arguments, elements, element, predicate)
            for arguments in zip(*operands, strict=True)
        ]

    def _combine(self, name: str, element: Attribute, a: Expression, b: Expression) -> Expression:
        return self.arithmetic.apply(name, [a, b], [element, element], element)

    def _vector(self, op: Operation) -> Lanes:
        values, type = self.values, self.type_of(op.results[0])
        match op:
            case vector.SplatOp():
                lanes = values.named(values.take(op.scalar), type, op.scalar.name_hint)
                return [*lanes] * prod(shape_of(op.result.type))
            case vector.TransposeOp():
                lanes, length = values.take(op.source), shape_of(op.source.type)[1]
                return [lane for column in range(length) for lane in lanes[column::length]]
            case vector.ReduceOp():
                lanes, name, element = values.take(op.source), op.combiner.data, op.result.type
                while len(lanes) > 1:
                    lanes = values.named(lanes, type)
                    pairs = zip(lanes[::2], lanes[1::2], strict=False)
                    odd = lanes[len(lanes) & ~1 :]
                    lanes = [*(self._combine(name, element, a, b) for a, b in pairs), *odd]
                return lanes
        return self._apply(op, op.function.data if isinstance(op, vector.MapOp) else "math.fma")

    # Control flow

    def _loop(self, loop: ForOp) -> None:
        indices, writer = self.indices, self.writer
        lower, upper = ([*map(indices.tidy, ends)] for ends in (loop.lower, loop.upper))
        guards: Sequence[Index] = []
        self.values.settle()
        if loop.kind is LoopKind.UNROLLED and self.UNROLL:
            writer.line(self.UNROLL)
            lower, upper, guards = self._with_constant_bounds(loop, lower, upper)
        firsts, ends = [*map(indices.span, lower)], [*map(indices.span, upper)]
        first = Span(max(span.low for span in firsts), max(span.high for span in firsts))
        end = min(span.high for span in ends)
        type = Span.around([first, Span(end, end)]).type
        with writer.scope():
            name = writer.name(loop.label)
            self.values.define(loop.variable, [simple(name, type)], type)
            indices.spans[loop.variable] = Span(first.low, max(first.low, end - 1))
            start, stop = indices.extreme("maxsi", lower), indices.extreme("minsi", upper)
            test = binary("<", simple(name), stop)
            with writer.block(f"for ({type} {name} = {start}; {test}; ++{name})"):
                if (runs := indices.holds(guards, exactly=True)) is not TRUE:
                    writer.line(f"if ({unary('!', runs)}) continue;")
                self.emit(loop.body.block.ops)

    def _with_constant_bounds(
        self, loop: ForOp, lower: list[Index], upper: list[Index]
    ) -> tuple[list[Index], list[Index], list[Index]]:
        """Bounds of a known length, which a compiler can unroll, and conditions for the others."""
        known = [(a, b) for a in lower for b in upper if (b - a).is_constant]
        if not known or any(map(self.indices.may_wrap, [*lower, *upper])):
            return lower, upper, []
        first, end = min(known, key=lambda pair: (pair[1] - pair[0]).constant)
        variable = Index.of(loop.variable)
        guards = [variable - other for other in lower if other is not first]
        return (
            [first],
            [end],
            guards + [other - 1 - variable for other in upper if other is not end],
        )

    def _branch(self, op: affine.IfOp) -> None:
        condition = self.values.scalar(op.condition)
        self.values.settle()
        with self.writer.block(f"if ({condition})"):
            self.emit(op.then.block.ops)
        if op.otherwise.block.first_op is not None:
            with self.writer.block("else"):
                self.emit(op.otherwise.block.ops)
