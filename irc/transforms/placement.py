"""Computing a stage inside a loop of another, a box at a time."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence

from xdsl.dialects.builtin import MemRefType
from xdsl.dialects.cf import AssertOp
from xdsl.ir import Operation, SSAValue

from irc.analysis.buffers import accesses_in, root_of
from irc.analysis.dependences import require_known_effects, same_element
from irc.analysis.footprints import Span, footprint
from irc.analysis.loops import (
    ancestors,
    captured_by,
    is_inside,
    loop_of,
    loops_around,
    perfect_nest,
)
from irc.analysis.polyhedra import Formula, Instance, all_of, before, covers, solve
from irc.dialects.affine import AllocOp, ForOp, StageOp, StoreOp
from irc.dialects.building import Builder, error_at
from irc.dialects.elements import shape_of
from irc.dialects.indexed import AccessOp
from irc.errors import Error
from irc.index import FloorDiv, Index
from irc.transforms.editing import is_movable, substitute
from irc.transforms.loops import require_serial
from irc.transforms.storage import shrink


def compute_at(stage: StageOp, loop: ForOp) -> None:
    """Moves `stage` into `loop`, which belongs to a stage beside it.

    A stage that came earlier computes what each iteration is about to use. One that came later
    consumes what each iteration has finished. A buffer that is then used only there is shrunk.
    """
    _Move(stage, loop).apply()


class _Move:
    def __init__(self, stage: StageOp, loop: ForOp) -> None:
        self.stage, self.loop = stage, loop
        host = next((op for op in (loop, *ancestors(loop)) if op.parent is stage.parent), stage)
        if host is stage:
            raise self._refusal("the loop must belong to a stage beside it")
        self.host = host
        self.outer = [*loops_around(loop, stage.parent_op()), loop]
        self.nest = perfect_nest(stage)
        self.is_producer = stage.is_before_in_block(host)
        self.between = list(_ops_between(*((stage, host) if self.is_producer else (host, stage))))
        self.writes = [access for access in accesses_in(stage) if access.WRITES]
        self.reads = [access for access in accesses_in(stage) if not access.WRITES]
        self.outputs = list(dict.fromkeys(write.source for write in self.writes))

    def apply(self) -> None:
        require_serial([*self.outer, *self.nest], f"cannot move '{self.stage.stage.data}'")
        self._check_stage()
        self._check_order()
        spans = self._needed() if self.is_producer else self._finished()
        hoisted = [] if self.is_producer else self._definitions(self.stage)

        Builder.before(self.host).move(op for op in self.between if op in hoisted)
        at_end = Builder(self.loop.body.block, self.loop.location)
        (self._first_user_point() if self.is_producer else at_end).move([self.stage])
        for inner, span in spans.items():
            inner.set_bounds([0], span.lengths)
            start = Builder.at_start(inner.body.block, inner.location)
            substitute(inner.variable, span.start + Index.of(inner.variable), start)
        linked = self.outputs if self.is_producer else [read.source for read in self.reads]
        for buffer in dict.fromkeys(linked):
            shrink(buffer, self.loop, refilled=self.is_producer)

    def _refusal(self, reason: str) -> Error:
        name, label = self.stage.stage.data, self.loop.label
        return error_at(self.stage, f"cannot compute '{name}' at loop '{label}': {reason}")

    def _check_stage(self) -> None:
        """The stage must define each element of its outputs once, from other buffers."""
        if not self.nest or not self.writes:
            raise self._refusal("it has no loops that write")
        require_known_effects(self.stage)
        require_known_effects(self.host)
        identity = tuple(Index.of(loop.variable) for loop in self.nest)
        whole = [(loop.lower, loop.trip_count) for loop in self.nest]
        for write in self.writes:
            fits = whole == [((Index.of(0),), size) for size in shape_of(write.source.type)]
            plain = isinstance(write, StoreOp) and write.parent_op() is self.nest[-1]
            if not (fits and plain and write.indices == identity):
                raise self._refusal("it must store once to each element of its output, in order")
        if _roots(self.reads) & _roots(self.writes):
            raise self._refusal("it reads what it writes")

    def _check_order(self) -> None:
        """The ops that the stage moves across must not touch what it depends on."""
        inputs, outputs = _roots(self.reads), _roots(self.writes)
        for op in (nested for outer in self.between for nested in outer.walk()):
            touched = set() if is_movable(op) else {root_of(value) for value in op.operands}
            only_reads = isinstance(op, AccessOp) and not op.WRITES
            if touched & outputs or (touched & inputs and not only_reads and _has_memory(op)):
                raise self._refusal("an op between the two stages uses the same buffer")
        for access in accesses_in(self.host):
            root, inside = root_of(access.source), is_inside(access, self.loop)
            if root in outputs and not (self.is_producer and inside):
                raise self._refusal("the other stage uses its output outside that loop")
            if root in inputs and access.WRITES and (self.is_producer or not inside):
                raise self._refusal("the other stage changes its input")
            if root in outputs and access.source not in self.outputs:
                raise self._refusal("the other stage uses its output under another shape")

    def _needed(self) -> dict[ForOp, Span]:
        """The part of a producer that each iteration uses."""
        uses = [access for access in accesses_in(self.loop) if access.source in self.outputs]
        if not uses:
            raise self._refusal("the loop does not use its output")
        spans = dict(zip(self.nest, footprint(uses, self.loop), strict=True))
        if any(use.WRITES for use in uses):
            self._check_once(spans)
        users = (use.operation for output in self.outputs for use in output.uses)
        private = all(isinstance(output.owner, AllocOp) for output in self.outputs)
        checks = any(isinstance(op, AssertOp) for op in self.stage.walk())
        if checks or not private or set(users) - {*uses, *self.writes}:
            self._check_whole(spans)
        return spans

    def _finished(self) -> dict[ForOp, Span]:
        """The part of a consumer whose input each iteration completes."""
        writes = [access for access in accesses_in(self.loop) if access.WRITES]
        pairs = [(r, w) for r in self.reads for w in writes if _roots([r]) == _roots([w])]
        read = next((r for r, w in pairs if r.source is w.source), None)
        if read is None:
            raise self._refusal("it reads nothing that the loop writes")
        box = footprint([write for write in writes if write.source is read.source], self.loop)
        spans = _preimage(read.indices, box, self.nest)
        self._check_once(spans)
        self._check_whole(spans)
        for read, write in pairs:
            reader = Instance(read, self.stage, "reader")
            now, later = Instance(self.loop, self.host), Instance(write, self.host, "later")
            too_soon = before(now.iteration(self.outer), later.iteration(self.outer))
            shared = same_element(read, reader, write, later)
            runs = self._runs(spans, now, reader)
            if solve(runs, reader.domain, later.domain, shared, too_soon) is not None:
                raise self._refusal("a later iteration still changes what it would read")
        return spans

    def _runs(self, spans: Mapping[ForOp, Span], outer: Instance, inner: Instance) -> Formula:
        """The moved stage runs iteration `inner` during iteration `outer`."""
        parts = [outer.domain, outer.runs(self.loop), *map(inner.runs, self.nest)]
        for loop, span in spans.items():
            position = inner(loop.variable)
            parts += [position - outer(span.start), *(outer(e) - position - 1 for e in span.ends)]
        return all_of(parts)

    def _check_once(self, spans: Mapping[ForOp, Span]) -> None:
        first, second = (Instance(self.loop, self.host, tag) for tag in ("first", "second"))
        point = Instance(self.stage)
        differ = before(first.iteration(self.outer), second.iteration(self.outer))
        both = self._runs(spans, first, point), self._runs(spans, second, point)
        if solve(*both, differ) is not None:
            raise self._refusal("some of its elements would be computed twice")

    def _check_whole(self, spans: Mapping[ForOp, Span]) -> None:
        """Every element is computed, whatever the values from outside are."""
        around = [op for op in ancestors(self.loop) if is_inside(op, self.host)]
        bounds = [value for loop in self.outer for value in loop.operands]
        conditional = any(not isinstance(op, ForOp | StageOp) for op in around)
        point = Instance(self.stage)
        iteration = point.iteration(self.nest)
        moved = self._runs(spans, Instance(self.loop, self.host), point)
        symbols = [v for span in spans.values() for v in span.start.variables]
        symbols += [v for span in spans.values() for end in span.ends for v in end.variables]
        if (
            conditional
            or any(loop_of(value) not in self.outer for value in (*bounds, *symbols))
            or not covers((iteration, moved), (iteration, all_of(map(point.runs, self.nest))))
        ):
            raise self._refusal("some of its elements might never be computed")

    def _definitions(self, op: Operation) -> list[Operation]:
        """The ops between the stages that `op` needs, which must then precede both."""
        found: list[Operation] = []
        for value in captured_by(op):
            if value.owner is self.host or value.owner in self.between:
                assert isinstance(value.owner, Operation)
                if not is_movable(value.owner):
                    raise self._refusal("it needs a value that is computed after the other stage")
                found += [value.owner, *self._definitions(value.owner)]
        return found

    def _first_user_point(self) -> Builder:
        first = next(
            child
            for child in self.loop.body.block.ops
            if any(access.source in self.outputs for access in accesses_in(child))
        )
        return Builder.before(first)


def _ops_between(first: Operation, last: Operation) -> Iterator[Operation]:
    op = first.next_op
    while op is not None and op is not last:
        yield op
        op = op.next_op


def _roots(accesses: Sequence[AccessOp]) -> set[SSAValue]:
    return {root_of(access.source) for access in accesses}


def _has_memory(op: Operation) -> bool:
    return any(isinstance(type, MemRefType) for type in op.operand_types)


def _preimage(
    indices: Sequence[Index], box: Sequence[Span], nest: Sequence[ForOp]
) -> dict[ForOp, Span]:
    """The iterations of `nest` at which `indices` fall in `box`, as far as that is evident."""
    spans = dict(zip(indices, box, strict=True))
    found: dict[ForOp, Span] = {}
    for loop in nest:
        variable = Index.of(loop.variable)
        divisions = (a for i in indices for a in i.terms if isinstance(a, FloorDiv))
        block = next((a.divisor for a in divisions if a.dividend == variable), 1)
        if (blocks := spans.get(variable // block)) is None:
            continue
        start, ends = blocks.start * block, [end * block for end in blocks.ends]
        if block > 1 and blocks.size == 1 and (lanes := spans.get(variable % block)):
            start, ends = start + lanes.start, [start + end for end in lanes.ends]
        found[loop] = Span(start, (*ends, *loop.upper))
    return found
