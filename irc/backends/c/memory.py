"""Buffers as C arrays and pointers, and the loads and stores on them."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from functools import cache
from itertools import chain, product
from math import prod
from typing import NamedTuple

import numpy as np
from xdsl.dialects.builtin import i1
from xdsl.ir import SSAValue

from irc.analysis.bounds import is_static, ranges_in
from irc.analysis.buffers import root_of
from irc.analysis.polyhedra import Instance, solve
from irc.backends.c.arithmetic import Arithmetic
from irc.backends.c.expressions import TRUE, Binding, Expression, binary, choice, integer
from irc.backends.c.indices import Indices
from irc.backends.c.repeats import Repeats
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


class _Place(NamedTuple):
    """Where a lane goes, as the text will say it."""

    address: Sequence[Index]
    bounds: Sequence[Index]
    """None of these is negative if it is inside the buffer."""
    tested: Sequence[Index]
    """Those that a guard must test."""
    position: Index
    """In the IR's own variables."""


class Memory:
    """It moves one element at a time. A subclass may give a `width`, and move runs of that many."""

    def __init__(
        self, writer: Writer, values: Values, indices: Indices, arithmetic: Arithmetic
    ) -> None:
        self.writer, self.values = writer, values
        self.indices, self.arithmetic = indices, arithmetic
        self.repeats = Repeats(writer, values, indices)
        self.buffers: dict[SSAValue, Buffer] = {}
        self._placed: dict[tuple[AccessOp, bool], list[_Place]] = {}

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
        conditions = [bound for place in self._places(op, True)[lanes] for bound in place.tested]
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
        positions = [place.position for place in self._places(op)]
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
        places, width = self._places(op), self.width(op)
        for start in range(0, len(places), width):
            lanes = slice(start, start + width)
            inside = allowed if op.fallback is None else self.conditions(op, lanes)
            if inside.binding is Binding.AND:
                (inside,) = self.values.named([inside], "bool", "inside")
            yield Run(self._element(op, places[start]), width, inside)

    def _places(self, op: AccessOp, is_tested: bool = False) -> list[_Place]:
        """The first call declares names for the parts that the lanes and their tests share."""
        key = op, is_tested or op.fallback is not None or (op, True) in self._placed
        if key not in self._placed:
            self._placed[key] = self._named_places(*key)
        return self._placed[key]

    def _named_places(self, op: AccessOp, is_tested: bool) -> list[_Place]:
        indices, shape, width = self.indices, shape_of(op.source.type), self.width(op)
        each = [[*map(indices.tidy, subscripts)] for subscripts in at_each_lane(op)]
        positions = [indices.tidy(linearize(subscripts, shape)) for subscripts in each]
        dimensions = self.buffers[root_of(op.source)].dimensions

        @cache
        def tests(dim: int, index: Index) -> list[int]:
            """The ends of its dimension, 0 or 1, that a subscript may pass."""
            sides = enumerate((index, shape[dim] - 1 - index))
            return [end for end, bound in sides if is_tested and self._may_fail(op, bound)]

        # A position has fewer divisions than its subscripts, unless a test has found those already.
        unseen = sum(i.divisions for dim, i in enumerate(each[0]) if not tests(dim, i))
        is_whole = dimensions is None and not (is_tested and positions[0].divisions > unseen)
        firsts = range(0, len(each), width)
        wanted = [(positions[lane], "at") for lane in firsts if is_whole]
        for lane in firsts:
            for dim, index in enumerate(each[lane]):
                wanted += [(index, f"i{dim}")] * (len(tests(dim, index)) + (not is_whole))
        self.repeats.declare(wanted)
        shorten = self.repeats.shorten

        def place(subscripts: Sequence[Index], position: Index) -> _Place:
            short = [*map(shorten, subscripts)]
            whole = shorten(position) if is_whole else linearize(short, shape)
            address = [whole] if dimensions is None else [short[dim] for dim in dimensions]
            sides = [(index, size - 1 - index) for index, size in zip(short, shape, strict=True)]
            tested = [
                sides[d][end] for d, index in enumerate(subscripts) for end in tests(d, index)
            ]
            return _Place(address, [*chain(*sides)], tested, position)

        return [*map(place, each, positions)]

    def _may_fail(self, op: AccessOp, condition: Index) -> bool:
        """The loops and the branches around `op` may have made sure of it already."""
        if self.indices.span(condition).low >= 0:
            return False
        return not is_static(op) or solve(Instance(op).domain, -1 - condition) is not None

    def _element(self, op: AccessOp, place: _Place) -> Expression:
        root, indices = root_of(op.source), self.indices
        with indices.given(place.bounds):
            parts = "".join(f"[{indices.value(indices.tidy(part))}]" for part in place.address)
        type = self.arithmetic.stored_type(element_of(root.type))
        reads = frozenset([(root, place.position)])
        return Expression(self.buffers[root].name + parts, type, reads=reads)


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
