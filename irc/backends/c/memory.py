"""Buffers as C arrays and pointers, and the loads and stores on them."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from itertools import product
from math import prod
from typing import NamedTuple

import numpy as np
from xdsl.dialects.builtin import i1
from xdsl.ir import SSAValue

from irc.analysis.bounds import ranges_in
from irc.analysis.buffers import root_of
from irc.backends.c.arithmetic import Arithmetic
from irc.backends.c.expressions import TRUE, Expression, binary, choice, integer
from irc.backends.c.indices import Indices
from irc.backends.c.values import Lanes, Values
from irc.backends.c.writer import Writer
from irc.dialects.affine import PrefetchOp
from irc.dialects.elements import array_of, dtype_of, element_of, shape_of
from irc.dialects.indexed import AccessOp, IndexedOp
from irc.index import Index, linearize


class Buffer(NamedTuple):
    name: str
    dimensions: tuple[int, ...] | None = None
    """Those that have a subscript in C. Without any, it has one for the row-major position."""


class Run(NamedTuple):
    """Lanes that move together, and only if `inside`. `first` is the element of the first."""

    first: Expression
    length: int
    inside: Expression


class Memory:
    """It moves one element at a time. A subclass may give a `width`, and move runs of that many."""

    def __init__(
        self, writer: Writer, values: Values, indices: Indices, arithmetic: Arithmetic
    ) -> None:
        self.writer, self.values = writer, values
        self.indices, self.arithmetic = indices, arithmetic
        self.buffers: dict[SSAValue, Buffer] = {}

    def declarator(self, buffer: SSAValue) -> str:
        """Names a new array. It keeps its dimensions, unless one position is simpler to write."""
        name, shape = self.writer.name(buffer.name_hint or "buffer"), shape_of(buffer.type)
        users = [use.operation for use in buffer.uses if not isinstance(use.operation, PrefetchOp)]
        if 0 in shape or not all(isinstance(op, AccessOp) and _reads_well(op) for op in users):
            self.buffers[buffer] = Buffer(name)
            return f"{name}[{max(prod(shape), 1)}]"
        kept = tuple(dim for dim, size in enumerate(shape) if size > 1)
        self.buffers[buffer] = Buffer(name, kept)
        return name + "".join(f"[{shape[dim]}]" for dim in kept)

    def conditions(self, op: AccessOp, lanes: slice = slice(None)) -> Expression:
        """Whether these lanes are inside the buffer."""
        conditions, shape = [], shape_of(op.source.type)
        for subscripts in list(at_each_lane(op))[lanes]:
            for subscript, size in zip(map(self.indices.tidy, subscripts), shape, strict=True):
                conditions += [subscript, size - 1 - subscript]
        # One variable and a small offset cannot wrap from outside a buffer to inside it.
        are_offsets = all(_is_offset(c) for c in conditions if self.indices.may_wrap(c))
        return self.indices.holds(conditions, exactly=are_offsets)

    def load(self, op: AccessOp, allowed: Expression = TRUE) -> Lanes:
        """The lanes that are not `allowed`, or fall back, leave memory alone."""
        element, fallback = element_of(op.source.type), op.fallback
        number = np.zeros((), dtype_of(element)) if fallback is None else array_of(fallback)
        lanes: list[Expression] = []
        for run in self._runs(op, allowed):
            otherwise = TRUE if run.inside is TRUE else self.arithmetic.constant(number, element)
            lanes += self.read(op, run, otherwise)
        return [binary("!=", x, integer(0)) for x in lanes] if element == i1 else lanes

    def store(self, op: AccessOp, lanes: Lanes, allowed: Expression = TRUE) -> None:
        runs, root = list(self._runs(op, allowed)), root_of(op.source)
        positions = [self._position(op, subscripts) for subscripts in at_each_lane(op)]
        if _reads_what_is_written(lanes, root, positions):
            lanes = self.values.named(lanes, self.arithmetic.type(element_of(op.source.type)))
        self.values.settle()

        def write() -> None:
            for run, start in zip(runs, range(0, len(lanes), runs[0].length), strict=True):
                self.write(op, run, lanes[start : start + run.length])

        self._if(allowed, write)

    def width(self, op: AccessOp) -> int:
        return 1

    def read(self, op: AccessOp, run: Run, otherwise: Expression) -> Lanes:
        return [choice(run.inside, run.first, otherwise)]

    def write(self, op: AccessOp, run: Run, lanes: Lanes) -> None:
        target, value = run.first.text, lanes[0]
        if value.addends and value.addends[0].text == target:
            self.writer.line(f"{target} += {value.addends[1]};")
        else:
            self.writer.line(f"{target} = {value};")

    def _if(self, condition: Expression, emit: Callable[[], None]) -> None:
        if condition is TRUE:
            emit()
            return
        with self.writer.block(f"if ({condition})"):
            emit()

    def _runs(self, op: AccessOp, allowed: Expression) -> Iterator[Run]:
        each, width = list(at_each_lane(op)), self.width(op)
        for start in range(0, len(each), width):
            lanes = slice(start, start + width)
            inside = allowed if op.fallback is None else self.conditions(op, lanes)
            yield Run(self._element(op, each[start]), width, inside)

    def _position(self, op: AccessOp, subscripts: Sequence[Index]) -> Index:
        return self.indices.tidy(linearize(subscripts, shape_of(op.source.type)))

    def _element(self, op: AccessOp, subscripts: Sequence[Index]) -> Expression:
        root, indices, position = root_of(op.source), self.indices, self._position(op, subscripts)
        name, dimensions = self.buffers[root]
        parts = [position] if dimensions is None else [subscripts[dim] for dim in dimensions]
        pairs = zip(subscripts, shape_of(op.source.type), strict=True)
        with indices.given(side for index, size in pairs for side in (index, size - 1 - index)):
            text = name + "".join(f"[{indices.value(indices.tidy(part))}]" for part in parts)
        type = self.arithmetic.stored_type(element_of(root.type))
        return Expression(text, type, reads=frozenset([(root, position)]))


def at_each_lane(op: IndexedOp) -> Iterator[Sequence[Index]]:
    """The expressions of `op` in each of its lanes, in row-major order."""
    for lane in product(*map(range, op.lanes.values())):
        values = dict(zip(op.lanes, lane, strict=True))
        yield [index.substitute(values) for index in op.indices]


def _is_offset(index: Index) -> bool:
    return [abs(weight) for weight in index.terms.values()] == [1] and abs(index.constant) < 2**62


def _reads_well(op: AccessOp) -> bool:
    """Whether the subscripts have no division that the position would do without."""
    from_position = linearize(op.indices, shape_of(op.source.type)).simplify(ranges_in(op))
    return sum(index.divisions for index in op.indices) <= from_position.divisions


def _reads_what_is_written(lanes: Lanes, root: SSAValue, positions: Sequence[Index]) -> bool:
    """Whether a lane may read an element that an earlier lane is stored in."""
    for number, lane in enumerate(lanes):
        for read in (position for buffer, position in lane.reads if buffer is root):
            gaps = (read - written for written in positions[:number])
            if not all(gap.is_constant and gap.constant for gap in gaps):
                return True
    return False
