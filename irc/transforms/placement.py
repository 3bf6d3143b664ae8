"""Computing stages inside a loop of another, a box at a time."""

from __future__ import annotations

from collections.abc import Sequence
from math import inf

from xdsl.dialects.builtin import MemRefType
from xdsl.dialects.cf import AssertOp
from xdsl.ir import Operation, SSAValue

from irc.analysis.bounds import binding_ends
from irc.analysis.buffers import accesses_in, root_of, written_roots
from irc.analysis.dependences import first_answer, require_known_effects, same_element
from irc.analysis.footprints import Span, footprint, patch_of
from irc.analysis.loops import (
    ancestors,
    captured_by,
    interval_of,
    is_defined_in,
    is_inside,
    largest,
    loop_of,
    loops_around,
    smallest,
    tidy,
)
from irc.analysis.polyhedra import Connective, Formula, Instance, all_of, before, covers, solve
from irc.analysis.sizes import sizes_of
from irc.dialects.affine import AllocOp, ForOp, StageOp, StoreOp
from irc.dialects.building import Builder, error_at
from irc.dialects.indexed import AccessOp
from irc.errors import Error
from irc.index import FloorDiv, Index, Interval
from irc.transforms.editing import is_movable, ops_between, substitute
from irc.transforms.loops import require_serial
from irc.transforms.storage import shrink


def compute_at(stages: Sequence[StageOp], loop: ForOp) -> None:
    """Moves `stages`, which together make one result, into a loop of a stage beside them.

    Stages that came earlier compute what each iteration is about to use. Those that came later
    consume what each iteration has finished. A buffer that is then used only there is shrunk.
    """
    _Move(stages, loop).apply()


class _Move:
    def __init__(self, stages: Sequence[StageOp], loop: ForOp) -> None:
        self.stages, self.loop = stages, loop
        first, last = stages[0], stages[-1]
        host = next((op for op in (loop, *ancestors(loop)) if op.parent is first.parent), first)
        self.is_producer = last.is_before_in_block(host)
        if not self.is_producer and not host.is_before_in_block(first):
            raise self._refusal("the loop must belong to a stage beside it")
        self.host = host
        self.outer = [*loops_around(loop, first.parent_op()), loop]
        crossed = ops_between(first, host) if self.is_producer else ops_between(host, last)
        self.between = [op for op in crossed if op not in stages]
        shared = [
            access
            for stage in stages
            for access in accesses_in(stage)
            if not is_defined_in(root_of(access.source), stage)
        ]
        self.outputs = list(dict.fromkeys(access.source for access in shared if access.WRITES))
        self.own = [access for access in shared if root_of(access.source) in _roots(self.outputs)]
        self.reads = [access for access in shared if access not in self.own]
        self.patch = patch_of(self.own)
        self.dims = self._dimensions()

    def apply(self) -> None:
        require_serial([*self.outer, *self.dims], f"cannot move '{self.stages[0].stage.data}'")
        for op in (*self.stages, self.host, *self.between):
            require_known_effects(op)
        self._check_order()
        box = self._needed() if self.is_producer else self._finished()
        needed = [op for stage in self.stages for op in self._definitions(stage)]
        refills = self._starts_afresh() and self._is_fresh()

        Builder.before(self.host).move(op for op in self.between if op in needed)
        at_end = Builder(self.loop.body.block, self.loop.location)
        (self._before_first_use() if self.is_producer else at_end).move(self.stages)
        for loop, dim in self.dims.items():
            _confine(loop, box[dim])
        inputs = [] if self.is_producer else [read.source for read in self.reads]
        for buffer in dict.fromkeys((*self.outputs, *inputs)):
            shrink(buffer, self.loop, refilled=refills and buffer in self.outputs)

    def _refusal(self, reason: str) -> Error:
        stage = min(self.stages, key=lambda stage: len(stage.stage.data))
        name, label = stage.stage.data, self.loop.label
        return error_at(stage, f"cannot compute '{name}' at loop '{label}': {reason}")

    def _loops_around(self, op: Operation) -> list[ForOp]:
        return loops_around(op, self.stages[0].parent_op())

    def _point(self, access: AccessOp) -> list[Index]:
        """The patch of the outputs that `access` falls in. Boxes count in patches."""
        return [index // size for index, size in zip(access.indices, self.patch, strict=True)]

    def _dimensions(self) -> dict[ForOp, int]:
        """The loop that sweeps each dimension of the outputs, in each of the nests.

        Every element is then made by its own iterations, so any box of them can be made alone.
        """
        if not self.outputs or len({sizes_of(access.source) for access in self.own}) > 1:
            raise self._refusal("it must write buffers of one shape")
        dims: dict[ForOp, int] = {}
        for access in self.own:
            around = self._loops_around(access)
            for dim, index in enumerate(self._point(access)):
                loop = loop_of(index.variable)
                if loop in around and loop is not None and dims.setdefault(loop, dim) == dim:
                    continue
                if index != Index.of(0) or sizes_of(access.source)[dim] != Index.of(1):
                    raise self._refusal("the subscripts of its output must be its loops' variables")
        for access in self.own:
            sweeping = (loop for loop in self._loops_around(access) if loop in dims)
            if access.source not in self.outputs or any(
                loop.variable not in access.operands for loop in sweeping
            ):
                raise self._refusal("its iterations share elements of its output")
        for loop in dims:
            for root in written_roots(loop) - _roots(self.outputs):
                if not is_defined_in(root, loop):
                    raise self._refusal(f"loop '{loop.label}' carries a value between iterations")
        return dims

    def _starts_afresh(self) -> bool:
        """Whether each element is stored before it is read, so that it can be made twice."""
        bounds = {(dim, loop.lower, loop.upper) for loop, dim in self.dims.items()}
        for output in self.outputs:
            first, *rest = (access for access in self.own if access.source is output)
            around = [op for op in ancestors(first) if any(is_inside(op, s) for s in self.stages)]
            always = all(isinstance(op, StageOp) or op in self.dims for op in around)
            alike = len(bounds) == len({*self.dims.values()})
            if not isinstance(first, StoreOp) or (rest and not (always and alike)):
                return False
        return True

    def _is_fresh(self) -> bool:
        """Whether the outputs are temporaries that no loop around the stages carries along."""
        around = loops_around(self.stages[0])
        owners = (output.owner for output in self.outputs)
        return all(isinstance(op, AllocOp) and loops_around(op) == around for op in owners)

    def _check_order(self) -> None:
        """The ops that the stages move across must not touch what they depend on."""
        inputs, outputs = _roots([read.source for read in self.reads]), _roots(self.outputs)
        for op in (nested for outer in self.between for nested in outer.walk()):
            buffers = [value for value in op.operands if isinstance(value.type, MemRefType)]
            touched = set() if is_movable(op) else _roots(buffers)
            if touched & outputs or (touched & inputs and isinstance(op, AccessOp) and op.WRITES):
                raise self._refusal("an op between the two stages uses the same buffer")
        for access in accesses_in(self.host):
            root, inside = root_of(access.source), is_inside(access, self.loop)
            if root in outputs and not (self.is_producer and inside):
                raise self._refusal("the other stage uses its output outside that loop")
            if root in inputs and access.WRITES and (self.is_producer or not inside):
                raise self._refusal("the other stage changes its input")
            if root in outputs and access.source not in self.outputs:
                raise self._refusal("the other stage uses its output under another shape")

    def _needed(self) -> list[Span]:
        """The part of a producer that each iteration uses."""
        uses = [access for access in accesses_in(self.loop) if access.source in self.outputs]
        if not uses:
            raise self._refusal("the loop does not use its output")
        box = [*map(_in_patches, footprint(uses, self.loop), self.patch)]
        if any(use.WRITES for use in uses) or not self._starts_afresh():
            self._check_once(box)
        users = {use.operation for output in self.outputs for use in output.uses}
        checks = any(isinstance(op, AssertOp) for stage in self.stages for op in stage.walk())
        if checks or not self._is_fresh() or users - {*uses, *self.own}:
            self._check_whole(box)
        return box

    def _finished(self) -> list[Span]:
        """The part of a consumer whose input each iteration completes."""
        writes = [access for access in accesses_in(self.loop) if access.WRITES]
        pairs = [
            (r, w) for r in self.reads for w in writes if root_of(r.source) is root_of(w.source)
        ]
        read = next((r for r, w in pairs if r.source is w.source), None)
        if read is None:
            raise self._refusal("it reads nothing that the loop writes")
        written = footprint([write for write in writes if write.source is read.source], self.loop)
        whole = (Span(Index.of(0), (size,)) for size in sizes_of(self.outputs[0]))
        box = [*map(_in_patches, whole, self.patch)]
        for loop, dim in self.dims.items():
            if span := _preimage(loop, dict(zip(read.indices, written, strict=True))):
                box[dim] = Span(span.start, (*span.ends, *box[dim].ends))
        self._check_once(box)
        self._check_whole(box)
        now = Instance(self.loop, self.host, "now")

        def too_soon(read: AccessOp, write: AccessOp, slack: Sequence[Interval] = ()) -> object:
            stage = next(stage for stage in self.stages if is_inside(read, stage))
            reader, later = Instance(read, stage, "reader"), Instance(write, self.host, "later")
            sweeping = (loop for loop in self._loops_around(read) if loop in self.dims)
            point = {self.dims[loop]: reader(loop.variable) for loop in sweeping}
            order = before(now.iteration(self.outer), later.iteration(self.outer))
            clash = [reader.domain, later.domain, same_element(read, reader, write, later, slack)]
            return solve(self._holds(box, now, point), *clash, order)

        if first_answer(pairs, too_soon) is not None:
            raise self._refusal("a later iteration still changes what it would read")
        return box

    def _holds(self, box: Sequence[Span], when: Instance, point: dict[int, Index]) -> Formula:
        """The iteration `when` runs, and its box holds `point`."""
        parts = [when.domain, when.runs(self.loop)]
        for dim, at in point.items():
            parts += [at - when(box[dim].start), *(when(end) - at - 1 for end in box[dim].ends)]
        return all_of(parts)

    def _check_once(self, box: Sequence[Span]) -> None:
        first, second = (Instance(self.loop, self.host, tag) for tag in ("first", "second"))
        point = {dim: Index.of(f"d{dim}") for dim in range(len(box))}
        differ = before(first.iteration(self.outer), second.iteration(self.outer))
        if (
            solve(self._holds(box, first, point), self._holds(box, second, point), differ)
            is not None
        ):
            raise self._refusal("some of its elements would be computed twice")

    def _check_whole(self, box: Sequence[Span]) -> None:
        """Every element is computed, whatever the values from outside are."""
        around = [op for op in ancestors(self.loop) if is_inside(op, self.host)]
        bounds = [value for loop in self.outer for value in loop.operands]
        bounds += [v for span in box for index in (span.start, *span.ends) for v in index.variables]
        certain = all(isinstance(op, ForOp | StageOp) for op in around) and all(
            loop_of(value) in self.outer for value in bounds if is_defined_in(value, self.host)
        )
        point = {dim: Index.of(f"d{dim}") for dim in range(len(box))}
        made = self._holds(box, Instance(self.loop, self.host, "host"), point)
        writes = {(a.parent, *self._point(a)): a for a in self.own if a.WRITES}
        for write in writes.values():
            writer = Instance(write, next(s for s in self.stages if is_inside(write, s)), "writer")
            symbols = _symbols(all_of([made, writer.domain]))
            wanted = [*symbols, *map(writer, self._point(write))], writer.domain
            if not certain or not covers(([*symbols, *point.values()], made), wanted):
                raise self._refusal("some of its elements might never be computed")

    def _definitions(self, op: Operation) -> list[Operation]:
        """The ops between a consumer and the host that `op` needs, which must then precede both."""
        found: list[Operation] = []
        for value in [] if self.is_producer else captured_by(op):
            if value.owner is self.host or value.owner in self.between:
                assert isinstance(value.owner, Operation)
                if not is_movable(value.owner):
                    raise self._refusal("it needs a value that is computed after the other stage")
                found += [value.owner, *self._definitions(value.owner)]
        return found

    def _before_first_use(self) -> Builder:
        first = next(
            child
            for child in self.loop.body.block.ops
            if any(access.source in self.outputs for access in accesses_in(child))
        )
        return Builder.before(first)


def _roots(buffers: Sequence[SSAValue]) -> set[SSAValue]:
    return set(map(root_of, buffers))


def _in_patches(span: Span, size: int) -> Span:
    if size == 1:
        return span
    return Span(tidy(span.start // size), tuple(tidy(end.ceildiv(size)) for end in span.ends))


def _symbols(formula: Formula) -> list[Index]:
    """The values that the instances in `formula` share."""
    if isinstance(formula, Connective):
        return list(dict.fromkeys(symbol for part in formula.parts for symbol in _symbols(part)))
    return [Index.of(v) for v in formula.variables if isinstance(v, SSAValue)]


def _confine(loop: ForOp, span: Span) -> None:
    """Runs only the iterations in `span`, and counts them from its start."""
    lower = largest([Index.of(0), *(bound - span.start for bound in loop.lower)])
    upper = smallest([*span.lengths, *(end - span.start for end in loop.upper)])
    if loop.operands:  # Its bounds may only repeat those of the loops that it has moved into.
        lower, upper = [-n for n in binding_ends([-n for n in lower])], binding_ends(upper)
    loop.set_bounds(lower, upper)
    shifted = span.start + Index.of(loop.variable)
    substitute(loop.variable, shifted, Builder.at_start(loop.body.block, loop.location))


def _preimage(loop: ForOp, spans: dict[Index, Span]) -> Span | None:
    """The iterations at which some subscripts fall in their spans, as far as that is evident."""
    variable = Index.of(loop.variable)
    divisions = (atom for index in spans for atom in index.terms if isinstance(atom, FloorDiv))
    block = next((atom.divisor for atom in divisions if atom.dividend == variable), 1)
    if (blocks := spans.get(variable // block)) is None:
        return _windows_ending(loop, spans)
    start, ends = blocks.start * block, [end * block for end in blocks.ends]
    if block > 1 and blocks.size == 1 and (lanes := spans.get(variable % block)):
        start, ends = start + lanes.start, [start + end for end in lanes.ends]
    return Span(start, tuple(ends))


def _windows_ending(loop: ForOp, spans: dict[Index, Span]) -> Span | None:
    """For a subscript such as `2 * y + tap`, the iterations whose last tap is in its span."""
    for index, span in spans.items():
        stride = index.stride(loop.variable) or 0
        last = (index - Index.of(loop.variable) * stride).interval(interval_of).high
        if stride > 1 and last < inf:
            start, *ends = (tidy((e - int(last)).ceildiv(stride)) for e in (span.start, *span.ends))
            return Span(start, tuple(ends))
    return None
