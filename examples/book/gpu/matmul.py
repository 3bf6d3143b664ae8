"""A matrix product with a shared tile for each block, and a tile of registers for each thread."""

from dataclasses import replace

import irc

from .. import matmul
from ..case import Case
from .threads import BLOCKS, THREADS, bind_all, cut

SIDE = 16
"""Threads along each axis of a block."""


def blocked_matmul(side: int = 256) -> Case:
    """Each thread sums 8 by 4 results, and fetches a patch of its own of each shared tile."""
    schedule = irc.Schedule()
    product = schedule["matmul"]
    blocks, threads, own = zip(
        cut(product, "i", thread=SIDE, own=8), cut(product, "j", thread=SIDE, own=4), strict=True
    )
    k_o, k_i = product.split("k", 32)
    product.reorder(*blocks, *threads, k_o, k_i, *own)
    bind_all(product, blocks, BLOCKS)
    bind_all(product, threads, THREADS)
    product.accumulate_at(threads[-1], space="local")
    for operand, loops in (("a", ("i_own", k_i)), ("b", (k_i, "j_own"))):
        fetch = product.cache_read(operand, k_o, space="shared")
        shares, patch = zip(*(fetch.split(loop, parts=SIDE) for loop in loops), strict=True)
        fetch.reorder(*shares, *patch)
        bind_all(fetch, shares, THREADS)
        product.cache_read(f"{operand}_shared", k_i, space="local")
    return replace(matmul.blocked_matmul(side), schedule=schedule)
