"""Finding the chains of layers in a function, and the loop that counts their rows."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from contextlib import suppress

from xdsl.dialects.func import FuncOp

from irc.analysis.layers import Chain, chain_before
from irc.analysis.loops import perfect_nest
from irc.dialects.affine import StageOp
from irc.errors import Error


def chains_ending(last: StageOp) -> Iterator[Chain]:
    """One for each of its loops, from the outermost in, along which there is a chain."""
    for loop in (loop for loop in perfect_nest(last) if loop.trip_count != 1):
        with suppress(Error):
            if len((chain := chain_before(last, loop)).layers) > 1:
                yield chain


def along_rows(chains: Iterable[Chain]) -> Chain | None:
    """The longest chain with halos. Of equals, such as rows and columns, the outermost."""
    return max(filter(_has_halos, chains), key=lambda chain: len(chain.layers), default=None)


def _has_halos(chain: Chain) -> bool:
    """Whether a layer reads a window of rows, as a convolution or a pooling does."""
    reads = ((r, layer.dim, loop) for layer in chain.layers for r, loop in layer.readers.items())
    return any(read.indices[dim].variable is not loop.variable for read, dim, loop in reads)


def chains_in(function: FuncOp) -> Iterator[Chain]:
    """The longest chains, from the last to the first. The caller may fuse each as it comes."""
    taken: set[StageOp] = set()
    stages = [op for block in function.body.blocks for op in block.ops if isinstance(op, StageOp)]
    for last in (stage for stage in reversed(stages) if stage not in taken):
        if last.scheduled is None and (chain := along_rows(chains_ending(last))):
            taken.update(stage for layer in chain.layers for stage in layer.loops)
            yield chain
