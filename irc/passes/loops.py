"""The blanket loop passes. Each acts wherever it is legal, and says in a remark where it is not."""

from __future__ import annotations

from abc import abstractmethod
from dataclasses import dataclass

from xdsl.dialects.builtin import UnitAttr
from xdsl.dialects.func import FuncOp
from xdsl.ir import Block, Operation

from irc.analysis.loops import ancestors, most_trips, only_child
from irc.dialects.affine import ForOp, LoopKind, StageOp
from irc.dialects.building import error_at, position_of
from irc.errors import Error
from irc.passes.pipeline import FunctionPass
from irc.remarks import declined, remark
from irc.transforms import loops
from irc.transforms.editing import transaction
from irc.transforms.fission import fuse_loops
from irc.transforms.tails import specialize_tails
from irc.transforms.threads import interleave_virtual_threads, make_virtual_threads
from irc.transforms.vectorize import lower_vector_loops


class _LoopPass(FunctionPass):
    """Tries each loop from the outside in, and leaves alone the inside of one that it changes."""

    @abstractmethod
    def transform(self, loop: ForOp) -> str | None:
        """Says what it did, or gives None for a loop that is not its concern."""

    def rewrite(self, function: FuncOp) -> None:
        """Loops are found by position, since a transform that is undone leaves new ops behind."""
        roots = [op for block in function.body.blocks for op in block.ops if _loops_in(op)]
        for scope in roots if all(isinstance(op, StageOp) for op in roots) else [function]:
            left = len(_loops_in(scope))
            while left:
                loop = _loops_in(scope)[-left]
                size = len(_loops_in(loop))
                left -= size if self._attempt(loop) else 1

    def _attempt(self, loop: ForOp) -> bool:
        position, stages = position_of(loop), [s for s in ancestors(loop) if isinstance(s, StageOp)]
        try:
            done = self.transform(loop)
        except Error as refusal:
            declined(refusal)
            return False
        if done is not None:
            remark(done, position)
            for stage in stages:
                stage.scheduled = UnitAttr()
        return done is not None


def _loops_in(op: Operation) -> list[ForOp]:
    return [nested for nested in op.walk() if isinstance(nested, ForOp)]


def _positive(name: str, *values: int) -> None:
    if not values or min(values) < 1:
        raise ValueError(f"{name} must be positive, got {','.join(map(str, values))}")


def _band(loop: ForOp, depth: int, verb: str) -> list[ForOp]:
    nest = loops.nest_from(loop)
    if len(nest) < depth:
        raise error_at(
            loop, f"cannot {verb} loop '{loop.label}': its perfect nest is not {depth} deep"
        )
    return nest[:depth]


def _labels(nest: list[ForOp]) -> str:
    return ", ".join(loop.label for loop in nest)


def _mark_innermost(loop: ForOp, size: int, kind: LoopKind) -> bool:
    """Marks runs of `size` iterations of an innermost loop."""
    if any(isinstance(op, ForOp) for op in loop.body.walk()):
        return False
    with transaction(loop):
        loops.set_kind(loop if most_trips(loop) <= size else loops.split(loop, size)[1], kind)
    return True


@dataclass(frozen=True)
class TilePass(_LoopPass):
    """Tiles the outermost loops of each nest that is deep enough, by a size for each."""

    name = "irc-tile"
    sizes: tuple[int, ...]

    def __post_init__(self) -> None:
        _positive("sizes", *self.sizes)

    def transform(self, loop: ForOp) -> str:
        band = _band(loop, len(self.sizes), "tile")
        loops.tile(band, self.sizes)
        return f"tiled ({_labels(band)}) by {'x'.join(map(str, self.sizes))}"


@dataclass(frozen=True)
class InterchangePass(_LoopPass):
    """Reorders the outermost loops of each nest. `order` has the old depth of each new loop."""

    name = "irc-interchange"
    order: tuple[int, ...]

    def __post_init__(self) -> None:
        if sorted(self.order) != list(range(len(self.order))) or not self.order:
            raise ValueError(f"order must be a permutation of 0 to {len(self.order) - 1}")

    def transform(self, loop: ForOp) -> str:
        band = _band(loop, len(self.order), "interchange")
        loops.reorder(wanted := [band[depth] for depth in self.order])
        return f"reordered ({_labels(band)}) as ({_labels(wanted)})"


@dataclass(frozen=True)
class ParallelizePass(_LoopPass):
    """Runs the outermost loops that carry no dependence in parallel."""

    name = "irc-parallelize"

    def transform(self, loop: ForOp) -> str | None:
        if loop.kind is LoopKind.PARALLEL:
            return f"loop '{loop.label}' is parallel already"
        if loop.trip_count == 1 and isinstance(only_child(loop), ForOp):
            return None
        loops.set_kind(loop, LoopKind.PARALLEL)
        return f"loop '{loop.label}' runs in parallel"


@dataclass(frozen=True)
class UnrollPass(_LoopPass):
    """Unrolls each innermost loop by a factor. The back end writes out the copies."""

    name = "irc-unroll"
    factor: int = 4

    def __post_init__(self) -> None:
        _positive("factor", self.factor)

    def transform(self, loop: ForOp) -> str | None:
        done = f"unrolled loop '{loop.label}' by {self.factor}"
        return done if _mark_innermost(loop, self.factor, LoopKind.UNROLLED) else None


@dataclass(frozen=True)
class VectorizePass(_LoopPass):
    """Turns each innermost loop into irc_vector ops of a width, with a narrower tail."""

    name = "irc-vectorize"
    width: int = 8

    def __post_init__(self) -> None:
        _positive("width", self.width)

    def transform(self, loop: ForOp) -> str | None:
        done = f"vectorized loop '{loop.label}' by {self.width}"
        return done if _mark_innermost(loop, self.width, LoopKind.VECTOR) else None

    def rewrite(self, function: FuncOp) -> None:
        super().rewrite(function)
        specialize_tails(function)
        lower_vector_loops(function)


@dataclass(frozen=True)
class VirtualThreadsPass(_LoopPass):
    """Has virtual threads take turns at each statement, each with its own copy of their buffers.

    With `count`, it first makes that many in each nest that has none, from the outermost loop that
    can give them. Each takes a block of a loop of real threads, or every so many of another loop.
    """

    name = "irc-virtual-threads"
    count: int | None = None

    def __post_init__(self) -> None:
        _positive("count", 1 if self.count is None else self.count)

    def transform(self, loop: ForOp) -> str | None:
        assert self.count is not None
        if any(inner.kind is LoopKind.VIRTUAL for inner in _loops_in(loop)):
            return f"loop '{loop.label}' has virtual threads already"
        if loop.kind.is_block or most_trips(loop) < self.count:
            return None
        done = f"loop '{loop.label}' runs in {self.count} virtual threads"
        make_virtual_threads(loop, self.count)
        return done

    def rewrite(self, function: FuncOp) -> None:
        if self.count is not None:
            super().rewrite(function)
        interleave_virtual_threads(function)


@dataclass(frozen=True)
class FuseLoopsPass(FunctionPass):
    """Joins neighbouring loops that have the same bounds, and then the loops inside them."""

    name = "irc-fuse-loops"

    def rewrite(self, function: FuncOp) -> None:
        for block in function.body.blocks:
            self._fuse_in(block)

    def _fuse_in(self, block: Block) -> None:
        earlier = None
        for op in list(block.ops):
            loop = only_child(op) if isinstance(op, StageOp) else op
            if isinstance(loop, ForOp) and not (earlier and self._attempt(earlier, loop)):
                earlier = loop
        for inner in (b for op in block.ops for region in op.regions for b in region.blocks):
            self._fuse_in(inner)

    def _attempt(self, first: ForOp, second: ForOp) -> bool:
        done, position = f"fused loop '{second.label}' into '{first.label}'", position_of(second)
        try:
            fuse_loops(first, second)
        except Error as refusal:
            declined(refusal)
            return False
        remark(done, position)
        return True
