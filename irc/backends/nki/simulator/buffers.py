"""Whether the tiles fit on chip, and which of them share a buffer.

A tile is live from its first write to its last use. The tiles that one call in the kernel's text
makes take turns in that call's buffers. It has as many as it ever has live tiles, and twice as
many if there is room, so that one iteration of a loop can load while the one before computes.
"""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from heapq import heappop, heappush
from typing import NamedTuple

import numpy as np

from irc.arrays import Array
from irc.backends.nki.simulator.storage import PSUM, Memory
from irc.backends.nki.simulator.stream import Lifetime, Stream
from irc.errors import Error, Position, note
from irc.targets.trainium import Trainium


class _Tile(NamedTuple):
    first: int
    last: int
    lifetime: Lifetime


class _Site(NamedTuple):
    tiles: Sequence[_Tile]
    live: int
    """The most tiles that are live at once."""
    size: int
    """What one set of buffers takes."""
    span: slice
    """The instructions from its first tile's first to its last tile's last."""


def place_tiles(
    stream: Stream, memory: Memory, machine: Trainium, locate: Callable[[int], Position]
) -> int:
    """Makes each tile wait for its buffer, and gives the most that is ever live in `memory`."""
    capacity = machine.psum_banks if memory is PSUM else machine.sbuf_bytes
    tiles = [
        _Tile(min(lifetime.firsts.values()), max(lifetime.lasts.values()), lifetime)
        for lifetime in stream.lifetimes
        if lifetime.memory is memory
    ]
    if not tiles:
        return 0
    used = _profile(tiles, [tile.lifetime.size for tile in tiles])
    if used.max() > capacity:
        moment = int((used > capacity).argmax())
        live = [tile.lifetime for tile in tiles if tile.first <= moment <= tile.last]
        raise _overflow(live, capacity, machine, locate)

    by_site = defaultdict(list)
    for tile in tiles:
        by_site[tile.lifetime.site].append(tile)
    sites = [_site(made) for made in by_site.values()]
    held = np.zeros_like(used)
    for site in sites:
        held[site.span] += site.size
    for site in sorted(sites, key=lambda site: site.size):
        buffers = site.live
        if len(site.tiles) > buffers and held[site.span].max() + site.size <= capacity:
            held[site.span] += site.size
            buffers *= 2
        _rotate(stream, site.tiles, buffers)
    return int(used.max())


def _profile(tiles: Sequence[_Tile], weights: Sequence[int] | int) -> Array:
    """For each instruction, the sum of the weights of the tiles that are live."""
    lasts = np.array([tile.last for tile in tiles])
    changes = np.zeros(lasts.max() + 2, np.int64)
    np.add.at(changes, [tile.first for tile in tiles], weights)
    np.subtract.at(changes, lasts + 1, weights)
    return changes.cumsum()


def _site(tiles: Sequence[_Tile]) -> _Site:
    size = _profile(tiles, [tile.lifetime.size for tile in tiles]).max()
    span = slice(tiles[0].first, max(tile.last for tile in tiles) + 1)
    return _Site(tiles, int(_profile(tiles, 1).max()), int(size), span)


def _rotate(stream: Stream, tiles: Sequence[_Tile], buffers: int) -> None:
    """Each tile takes the buffer that has been free for longest."""
    occupants: list[tuple[int, int]] = []
    for number, tile in enumerate(tiles):
        if len(occupants) == buffers:
            previous = tiles[heappop(occupants)[1]].lifetime
            for first in tile.lifetime.firsts.values():
                stream.instructions[first].waits.extend(previous.lasts.values())
        heappush(occupants, (tile.last, number))


def _overflow(
    live: Sequence[Lifetime], capacity: int, machine: Trainium, locate: Callable[[int], Position]
) -> Error:
    memory, shares = live[0].memory, Counter[int]()
    for lifetime in live:
        shares[lifetime.site[0]] += lifetime.size
    unit = "banks" if memory is PSUM else "bytes in each partition"
    return Error(
        f"with this tile, the live tiles take {shares.total():,} {unit}, "
        f"past the {capacity:,} that {memory.value} has on {machine.name}",
        locate(live[-1].site[0]),
        [note(f"tiles from here take {size:,}", locate(line)) for line, size in shares.items()],
    )
