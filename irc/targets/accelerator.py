"""What the passes on `irc_accel` know about a machine with scratchpads and engines."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field


@dataclass(frozen=True)
class Scratchpad:
    """With `partitions`, a buffer's first dimension lies across them, and `bytes` are one's."""

    bytes: int
    alignment: int
    partitions: int | None = None


@dataclass(frozen=True)
class Route:
    """A way for DMA to copy. A space of None is main memory."""

    source: str | None
    target: str | None
    engine: str
    converts: tuple[str, ...] = ()
    """The scalar ops that it can apply on the way."""
    pads: bool = False
    """Whether it can fill a border with zeros."""


@dataclass(frozen=True)
class Port:
    """An operand of an intrinsic.

    In `subscripts`, a letter is a dimension that is indexed by the loop of that name alone, and
    `*` any number of other dimensions. A letter between two stars is a loop that moves one of them.
    """

    spaces: tuple[str, ...]
    subscripts: str = "*"


@dataclass(frozen=True)
class Intrinsic:
    """An operation on tiles, by the statement that it repeats.

    In `form`, `out` is the element that is written, `#` a constant, and any other name a load
    through that port: `out += muli(a, b)` accumulates with `addi`, and `out = maxsi(out, #)` works
    in place. `@=` accumulates with any op. Operands of an op that commutes match in either order.
    """

    name: str
    engine: str
    form: str
    ports: Mapping[str, Port]
    lengths: Mapping[str, range] = field(default_factory=dict)
    """The lengths that each lettered loop may have."""
    most_repeats: int | None = None
    """A limit on the iterations of all the other loops together."""
    repeated: tuple[str, ...] | None = None
    """The ports that each of those other loops must move. It moves no other."""


@dataclass(frozen=True)
class Accelerator:
    name: str
    scratchpads: Mapping[str, Scratchpad]
    routes: tuple[Route, ...]
    intrinsics: tuple[Intrinsic, ...]
    """The first that matches is taken."""
    temporaries: str
    """The scratchpad for the values between the instructions of a statement."""
    links: frozenset[tuple[str, str]] = frozenset()
    """The pairs of engines that can pass tokens, from the first to the second."""
    has_host: bool = True
    """Whether a CPU runs the stages that use no scratchpad."""

    @property
    def partitions(self) -> int | None:
        return self.scratchpads[self.temporaries].partitions
