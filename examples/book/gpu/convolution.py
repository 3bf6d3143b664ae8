"""3x3 convolutions whose blocks keep a patch of the image and some filters in shared memory."""

from dataclasses import replace

import irc
from irc import builder as te
from irc.schedule.schedule import Stage

from .. import convolution
from ..case import Case
from ..windows import r, s, with_border
from .threads import BLOCKS, THREADS, bind_all, cut


def tiled_convolution(channels: int = 32, side: int = 64) -> Case:
    """A thread takes four pixels in a row, so those of a warp read every fourth word."""
    schedule = irc.Schedule()
    conv = schedule["conv"]
    blocks, threads, own = zip(
        cut(conv, "f", thread=4, own=8),
        cut(conv, "h", thread=2, own=2),
        cut(conv, "w", thread=16, own=4),
        strict=True,
    )
    window_row, tap = conv.split("s", 3)
    conv.reorder(*blocks, *threads, "c", "r", window_row, tap, *own)
    _bind_and_cache(conv, blocks, threads, "r", window_row)
    return replace(convolution.blocked_convolution(channels, side), schedule=schedule)


def virtual_thread_convolution(channels: int = 32, side: int = 64) -> Case:
    """Two virtual threads halve the row, so a thread takes two pairs of pixels that lie apart."""
    schedule = irc.Schedule()
    conv = schedule["conv"]
    w_block, half, w_thread, w_own = cut(conv, "w", half=2, thread=16, own=2)
    blocks, threads, own = zip(
        cut(conv, "f", thread=4, own=8),
        cut(conv, "h", thread=2, own=2),
        (w_block, w_thread, w_own),
        strict=True,
    )
    window_column, tap = conv.split("r", 3)
    conv.reorder(*blocks, half, *threads, "c", "s", window_column, tap, *own)
    conv.bind(half, "virtual")
    _bind_and_cache(conv, blocks, threads, "s", window_column)
    return replace(convolution.blocked_convolution(channels, side), schedule=schedule)


def depthwise_convolution(channels: int = 16, side: int = 64) -> Case:
    """A block takes one channel, and a thread eight pixels of one column."""
    image = te.placeholder((channels, side, side), name="image")
    filters = te.placeholder((channels, 1, 3, 3), name="filters")
    padded = with_border(image)
    result = te.compute(
        image.shape,
        lambda c, h, w: te.sum(padded[c, h + r, w + s] * filters[c, 0, r, s], (r, s)),
        "conv",
    )

    schedule = irc.Schedule()
    conv = schedule["conv"]
    h_block, h_thread, h_own = cut(conv, "h", thread=2, own=8)
    w_block, w_thread = cut(conv, "w", thread=64)
    conv.reorder(h_block, w_block, h_thread, w_thread, h_own)
    _bind_and_cache(conv, ("c", h_block, w_block), (h_thread, w_thread), w_block, w_thread)
    return Case(te.build([image, filters], result), schedule, convolution.convolve_each_channel)


def _bind_and_cache(
    conv: Stage, blocks: tuple[str, ...], threads: tuple[str, ...], shared_at: str, local_at: str
) -> None:
    """Both operands go to shared memory in one loop, and on to registers in another."""
    conv.schedule["pad"].inline()
    bind_all(conv, blocks, BLOCKS)
    bind_all(conv, threads, THREADS)
    conv.accumulate_at(threads[-1], space="local")
    for operand in ("image", "filters"):
        conv.cache_read(operand, shared_at, space="shared").cooperate()
    for operand in ("image", "filters"):
        conv.cache_read(f"{operand}_shared", local_at, space="local")
