"""What a mapping says of one layer. All that it leaves open is chosen automatically."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from irc.errors import Position
from irc.mapping.machine import Unrolling

DEFAULT_OPERANDS = {"I": "I1", "W": "I2", "O": "O"}


class Cut(NamedTuple):
    axis: str
    pieces: int | Literal["all", "*"]
    """With `all`, one for each point, and with `*`, one for each core."""


@dataclass(frozen=True)
class Directive:
    cores: tuple[int, ...]
    within: tuple[Cut, ...] = ()
    """Tiles that follow each other on a core."""
    across: tuple[Cut, ...] = ()
    """Parts, each of which has a core of its own."""
    operands: Mapping[str, str] = field(default_factory=DEFAULT_OPERANDS.copy)
    """The memories' name for each role."""
    unrolling: Unrolling = field(default_factory=dict)
    hints: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    """The axes that may lie along a dimension of the array."""
    position: Position | None = None
