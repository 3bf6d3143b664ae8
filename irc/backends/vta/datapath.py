"""What a kernel computes, for all its steps at once."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import cached_property
from itertools import pairwise

import numpy as np

from irc.arrays import Array


def _shift_right(a: Array, b: Array) -> Array:
    shifted: Array = np.where(b >= 0, a >> np.clip(b, 0, 31), a << np.clip(-b, 0, 31))
    return shifted


ALU: dict[str, Callable[[Array, Array], Array]] = {
    "min": np.minimum,
    "max": np.maximum,
    "add": np.add,
    "shr": _shift_right,
    "mul": np.multiply,
}


class Steps:
    """The addresses of a kernel's steps, and ways through them that serve all its runs."""

    def __init__(self, addresses: Array) -> None:
        self.addresses = addresses.astype(np.int32)
        self.touched = [np.flatnonzero(np.bincount(row)) for row in addresses]
        """For each operand, its distinct addresses in order."""

    def multiply(self, acc: Array, inp: Array, wgt: Array) -> None:
        """A sum of bytes' products is exact in a float32, and wrapping sums take any order."""
        inputs, weights, by_target, starts = self._by_weight
        rows, squares = inp[inputs].astype(np.float32), wgt[weights].astype(np.float32)
        products = (rows @ squares.swapaxes(1, 2)).astype(np.int32).reshape(-1, acc.shape[1])
        acc[self.touched[0]] += np.add.reduceat(products[by_target], starts, dtype=np.int32)

    @cached_property
    def _by_weight(self) -> tuple[Array, Array, Array, Array]:
        """Steps in groups of one size that share a weight, and how to sort them by their target."""
        dst, src, wgt = self.addresses[:, np.argsort(self.addresses[2], kind="stable")]
        size = np.gcd.reduce(np.bincount(wgt))
        by_target = np.argsort(dst, kind="stable")
        starts = np.searchsorted(dst[by_target], self.touched[0])
        return src.reshape(-1, size), wgt[::size], by_target, starts

    @cached_property
    def batches(self) -> list[Array]:
        """An ALU kernel's steps, in runs where none uses what an earlier one writes."""
        cuts = [0, *self._cuts(), self.addresses.shape[1]]
        return [self.addresses[:, first:end] for first, end in pairwise(cuts)]

    def _cuts(self) -> Iterator[int]:
        written: set[int] = set()
        for step, (dst, src) in enumerate(self.addresses.T.tolist()):
            if dst in written or src in written:
                yield step
                written.clear()
            written.add(dst)
