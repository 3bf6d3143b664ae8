"""Memory for results, workspaces and constants.

A block is an array of bytes, and its contents start at its first aligned address. A result is a
view of a block, and NumPy makes every view of that result refer to the block too. So a block's
reference count tells whether anyone can still see it, and Python frees it when no one does.
"""

from __future__ import annotations

import mmap
from contextlib import suppress
from itertools import cycle

import numpy as np

from irc.arrays import Array
from irc.backends.cpu.program import ALIGNMENT

SMALLEST_RECYCLED = 1 << 14
"""Bytes in a result from which `malloc` may hand back pages that have to be faulted in again."""

KEPT_BLOCKS = 4

_HUGE_PAGE = 1 << 21

_STAGGER = cycle(range(16 * ALIGNMENT, 64 * ALIGNMENT, 5 * ALIGNMENT))
"""Offsets that put big blocks in different L1 sets. They also keep clear of the start of a page,
where NumPy's own big arrays begin: a store just ahead of a load, modulo 4 kB, delays the load."""


class Recycler:
    """A result's or workspace's latest blocks. `entry.ll` reuses one that only `kept` holds."""

    def __init__(self, size: int) -> None:
        self.size = size
        self.kept: list[Array] = []

    def add_block(self) -> Array:
        """For when all are in use. The oldest is forgotten, as its user may keep it for good."""
        block = new_block(self.size)
        self.kept.append(block)
        del self.kept[:-KEPT_BLOCKS]
        return block


def new_block(size: int) -> Array:
    """Room for `size` aligned bytes, in huge pages wherever it would fill half of one."""
    huge_pages = (size + _HUGE_PAGE // 2) // _HUGE_PAGE
    if not huge_pages:
        return np.empty(size + ALIGNMENT - 1, np.uint8)
    stagger = next(_STAGGER)
    length = max(stagger + size, huge_pages * _HUGE_PAGE) + _HUGE_PAGE
    try:
        region = mmap.mmap(-1, length, flags=mmap.MAP_PRIVATE)
    except (OSError, OverflowError):
        raise MemoryError from None
    start = -address_of(np.frombuffer(region, np.uint8)) % _HUGE_PAGE
    with suppress(AttributeError, OSError):  # Not every system has them.
        region.madvise(mmap.MADV_HUGEPAGE, start, huge_pages * _HUGE_PAGE)
    return np.frombuffer(region, np.uint8, size, start + stagger)


def aligned_bytes(size: int) -> Array:
    block = new_block(size)
    return np.ndarray(size, np.uint8, block, -address_of(block) % ALIGNMENT)


def aligned_copy(array: Array) -> Array:
    copy = np.ndarray(array.shape, array.dtype, aligned_bytes(array.nbytes))
    copy[...] = array
    return copy


def address_of(array: Array) -> int:
    return int(array.__array_interface__["data"][0])
