"""The handle on one stage of a schedule, with a method for each step."""

from __future__ import annotations

import linecache
import sys
from collections.abc import Sequence
from numbers import Integral
from typing import TYPE_CHECKING, Any

from irc.dialects.names import merged_name, split_names
from irc.errors import Error, Position, SourceName
from irc.syntax.schedule import Step

if TYPE_CHECKING:
    from irc.schedule.schedule import Schedule


class Stage:
    """The steps that a stage can take. In a `.sched` file each has the same name and arguments."""

    def __init__(self, schedule: Schedule, name: str) -> None:
        self.schedule, self.name = schedule, name

    def inline(self, consumer: str | None = None) -> None:
        """Computes each element where it is read: in every reader, or only in `consumer`."""
        self._add("inline", *_given(consumer))

    def fuse(self, epilogue: str) -> None:
        """Takes in an elementwise stage that reads this reduction. It becomes `NAME.finish`."""
        self._add("fuse", epilogue)

    def compute_root(self) -> None:
        """Keeps the stage whole and by itself, where it would be inlined or moved."""
        self._add("compute_root")

    def pack(self, axis: str, size: int) -> None:
        """Cuts the operands that the reduction reads along `axis` into panels `size` wide."""
        self._add("pack", axis, size)

    def block(self, axis: str, size: int) -> tuple[str, str]:
        """Splits `axis`, and with it every operand and result that lies along it, as in NCHWc."""
        self._add("block", axis, size)
        return split_names(axis)

    def move_last(self, axis: str) -> None:
        """Makes `axis` the last dimension of every operand and result along it, as in NHWC.

        Stages that agree on a tensor's layout pass it on without a copy.
        """
        self._add("move_last", axis)

    def fold_scales(self) -> None:
        """Multiplies the constants that scale a sum, as batch norm does, into its weights."""
        self._add("fold_scales")

    def winograd(self, size: int) -> None:
        """Computes a 3x3 convolution in tiles of 2, 4 or 6 squared, with fewer multiplications.

        The stage becomes the products, between `NAME.input`, `NAME.output` and `NAME.finish`.
        """
        self._add("winograd", size)

    def narrow_factors(self) -> None:
        """Has an integer sum multiply signed bytes, and corrects its start for their offsets."""
        self._add("narrow_factors")

    def defer_init(self) -> None:
        """Starts a reduction from zero, and adds its initial value in the epilogue."""
        self._add("defer_init")

    def hoist_operands(self, axis: str) -> None:
        """Has `NAME.operand` prepare the epilogue's other operands, spread along `axis`."""
        self._add("hoist_operands", axis)

    def split_bytes(self) -> None:
        """Stores an integer sum as bytes. `NAME.join` puts them together, and is the epilogue."""
        self._add("split_bytes")

    def split(
        self,
        loop: str,
        factor: int | None = None,
        *,
        parts: int | None = None,
        tail: str = "guard",
        names: tuple[str, str] | None = None,
    ) -> tuple[str, str]:
        """Cuts a loop into runs of `factor`, or into `parts` runs: `NAME_o` around `NAME_i`.

        A shorter last run is `guard`ed by a bound, `peel`ed into the loop `NAME_tail`, or with
        `exact` refused. With `predicate` it is whole, and a test skips what is past the end.
        `names` calls the two loops something else.
        """
        tail_option = None if tail == "guard" else tail
        self._add("split", loop, *_given(factor), parts=parts, tail=tail_option, names=names)
        return names or split_names(loop)

    def tile(self, /, **sizes: int) -> tuple[str, ...]:
        """Splits each named loop, and puts all the outer parts around all the inner ones."""
        self._add("tile", **sizes)
        return tuple(split_names(loop)[part] for part in (0, 1) for loop in sizes)

    def reorder(self, *loops: str) -> None:
        """Puts loops in this order, outermost first. The loops between them keep their places."""
        self._add("reorder", *loops)

    def merge(self, outer: str, inner: str) -> str:
        """Makes one loop, `OUTER_INNER`, of two that are directly nested."""
        self._add("merge", outer, inner)
        return merged_name(outer, inner)

    def fuse_loops(self, loop: str, other: str, stage: str | None = None) -> None:
        """Joins a later loop with the same bounds to `loop`. It may be in the next `stage`."""
        self._add("fuse_loops", loop, other, stage=stage)

    def distribute(self, loop: str) -> None:
        """Gives each statement in the body a loop of its own: `NAME`, `NAME_1` and so on."""
        self._add("distribute", loop)

    def compute_at(self, host: str, loop: str) -> None:
        """Moves a producer or a consumer into a loop of the stage `host`, and shrinks its storage.

        A reduction brings `NAME.init` and `NAME.finish` along. In a chain, start next to the host.
        """
        self._add("compute_at", host, loop)

    def fuse_layers(
        self, loop: str, size: int, *, first: str | None = None, halo: str | None = None
    ) -> None:
        """Runs this stage `size` iterations of `loop` at a time, with the layers that lead to it.

        They go into the loop `band` of a new stage, `NAME.layers`. They start at the stage `first`,
        or as early as they can. Rows that two bands need are kept, or with `halo="recompute"`
        computed in each.
        """
        self._add("fuse_layers", loop, size, first=first, halo=halo)

    def cache_read(
        self,
        buffer: str | int,
        loop: str,
        *,
        space: str | None = None,
        order: Sequence[int] | None = None,
        by: Sequence[str] | None = None,
        wrap: int | None = None,
    ) -> Stage:
        """Reads a copy of what each iteration of `loop` uses, made by the stage `NAME.cache`.

        `buffer` is a name, or a number among the buffers that the stage reads. `order` permutes
        the copy's dimensions. `wrap` folds the first into two, by its remainder and its quotient,
        for a machine with that many partitions. Later copies are made by `NAME.cache_1` and so on.

        With `by`, the copy has a dimension for each of these inner loops, and is dense whatever the
        subscripts are. A copy in the space `shared` serves all the threads of a block.
        """
        earlier = sum(s.primitive == "cache_read" and s.stage == self.name for s in self.schedule)
        self._add("cache_read", buffer, loop, space=space, order=order, by=by, wrap=wrap)
        return self.schedule[f"{self.name}.cache" + (f"_{earlier}" if earlier else "")]

    def cache_write(
        self,
        buffer: str | int,
        loop: str,
        *,
        space: str | None = None,
        order: Sequence[int] | None = None,
    ) -> None:
        """Works on a copy of what each iteration of `loop` writes.

        `NAME.store` writes it back. `NAME.load` reads it in, unless the loop begins by filling it.
        """
        self._add("cache_write", buffer, loop, space=space, order=order)

    def factor(self, loop: str, outermost: str | None = None) -> None:
        """Gives each iteration of a reducing loop its own partial result, so that they are free.

        `NAME.clear` and `NAME.total` run around `outermost`: by default, the whole reduction.
        """
        self._add("factor", loop, *_given(outermost))

    def accumulate_at(self, loop: str, *, space: str | None = None) -> None:
        """Keeps each iteration's running values in a tile, indexed by the loops inside `loop`.

        `NAME.init` and `NAME.finish` move around the tile. Where they cannot, `NAME.load` and
        `NAME.store` copy it.
        """
        self._add("accumulate_at", loop, space=space)

    def bind(self, loop: str, axis: str) -> None:
        """Gives each iteration a block (`blockIdx.x`), a thread (`threadIdx.y`) or a `virtual` one.

        Nested loops may share an axis. Threads may share a sum that can be reordered.
        """
        self._add("bind", loop, axis)

    def cooperate(self) -> None:
        """Deals the stage's iterations out to the block's threads, coalesced and in vectors."""
        self._add("cooperate")

    def double_buffer(self) -> None:
        """Runs the stage one iteration ahead of the loop that holds it, into a second buffer."""
        self._add("double_buffer")

    def unroll(self, loop: str) -> None:
        """Writes out every iteration."""
        self._add("unroll", loop)

    def vectorize(self, loop: str) -> None:
        """Runs all iterations as one vector. Two directly nested loops make a 2-D one."""
        self._add("vectorize", loop)

    def parallelize(self, loop: str) -> None:
        """Shares the iterations between threads. Directly nested loops share one set of tasks."""
        self._add("parallelize", loop)

    def kernelize(self, *loops: str) -> None:
        """Vectorizes the last of `loops`, and unrolls the others."""
        self._add("kernelize", *loops)

    def tensorize(self, loop: str) -> None:
        """Makes `loop` and those in it one intrinsic. Otherwise each takes all the loops it can."""
        self._add("tensorize", loop)

    def prefetch(
        self, buffer: str | int, loop: str, inner: str, *, stage: str | None = None
    ) -> None:
        """Fetches what the next iteration of `loop` reads of `buffer`, in each step of `inner`.

        With `stage`, the buffer is one that this other stage in `loop` writes.
        """
        self._add("prefetch", buffer, loop, inner, stage=stage)

    def _add(self, primitive: str, /, *arguments: Any, **options: Any) -> None:
        given = {key: step_value(value) for key, value in options.items() if value is not None}
        step = Step(primitive, self.name, tuple(map(step_value, arguments)), given, caller())
        self.schedule.steps.append(step)


def _given(value: object) -> list[object]:
    return [] if value is None else [value]


def step_value(value: Any) -> Any:
    """A name, an integer or a tuple of them, which is all that a step's text can hold."""
    if isinstance(value, Stage):
        return value.name
    if isinstance(value, list | tuple):
        return tuple(map(step_value, value)) if len(value) != 1 else step_value(value[0])
    if isinstance(value, bool) or not isinstance(value, str | Integral):
        raise Error(f"expected a name or an integer, got {value!r}", caller())
    return value if isinstance(value, str) else int(value)


def caller() -> Position | None:
    """The line of the nearest caller outside this package."""
    frame = sys._getframe()
    while frame.f_globals.get("__package__") == __package__ and frame.f_back is not None:
        frame = frame.f_back
    file, line = frame.f_code.co_filename, frame.f_lineno
    text = linecache.getline(file, line)
    source = SourceName.of(file, "\n" * (line - 1) + text) if text else file
    return Position(source, line, len(text) - len(text.lstrip()) + 1)
