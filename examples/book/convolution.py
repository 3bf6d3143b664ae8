"""3x3 convolutions: tiled over pixels, or with blocks of channels moved innermost (NCHWc)."""

import numpy as np

import irc
from irc import builder as te
from irc.dialects.elements import Array

from .case import Case
from .windows import r, s, windows_of, with_border

BLOCK = 16
"""Channels in a block of a packed tensor."""


def blocked_convolution(channels: int = 32, side: int = 64) -> Case:
    """Each task sums 8 by 8 pixels of one filter, as eight vectors."""
    image = te.placeholder((channels, side, side), name="image")
    filters = te.placeholder((channels, channels, 3, 3), name="filters")
    padded, c = with_border(image), te.reduce_axis(channels, "c")
    result = te.compute(
        image.shape,
        lambda f, h, w: te.sum(padded[c, h + r, w + s] * filters[f, c, r, s], (c, r, s)),
        "conv",
    )

    schedule = irc.Schedule()
    conv = schedule["conv"]
    h_o, w_o, h_i, w_i = conv.tile(h=8, w=8)
    conv.reorder("c", "r", "s", h_i, w_i)
    task = conv.merge(conv.merge("f", h_o), w_o)
    schedule["conv.init"].compute_at("conv", task)
    conv.cache_write("conv", task)
    conv.parallelize(task)
    conv.kernelize(h_i, w_i)
    schedule["pad"].parallelize("c")
    return Case(te.build([image, filters], result), schedule, _convolve)


def packed_convolution(channels: int = 64, side: int = 64) -> Case:
    """The layouts are written out as stages. The `block` step would make the same ones."""
    image = te.placeholder((channels, side, side), name="image")
    filters = te.placeholder((channels, channels, 3, 3), name="filters")
    blocks = channels // BLOCK
    pixels = _packed(with_border(image))
    weights = te.compute(
        (blocks, blocks, 3, 3, BLOCK, BLOCK),
        lambda f, c, r, s, cc, lane: filters[f * BLOCK + lane, c * BLOCK + cc, r, s],
        "weights",
    )
    c, cc = te.reduce_axis(blocks, "c"), te.reduce_axis(BLOCK, "cc")
    result = te.compute(
        (blocks, side, side, BLOCK),
        lambda f, h, w, lane: te.sum(
            pixels[c, h + r, w + s, cc] * weights[f, c, r, s, cc, lane], (c, r, s, cc)
        ),
        "conv",
    )
    schedule = _packed_schedule("c", "r", "s", "cc")
    schedule["conv"].unroll("cc")
    return Case(te.build([image, filters], _unpacked(result)), schedule, _convolve)


def depthwise_convolution(channels: int = 64, side: int = 64) -> Case:
    """Each channel has a filter of its own, so only the window is summed."""
    image = te.placeholder((channels, side, side), name="image")
    filters = te.placeholder((channels, 1, 3, 3), name="filters")
    pixels = _packed(with_border(image))
    weights = te.compute(
        (channels // BLOCK, 1, 3, 3, BLOCK),
        lambda f, c, r, s, lane: filters[f * BLOCK + lane, c, r, s],
        "weights",
    )
    result = te.compute(
        (channels // BLOCK, side, side, BLOCK),
        lambda f, h, w, lane: te.sum(
            pixels[f, h + r, w + s, lane] * weights[f, 0, r, s, lane], (r, s)
        ),
        "conv",
    )
    module = te.build([image, filters], _unpacked(result))
    return Case(module, _packed_schedule("r", "s"), convolve_each_channel)


def _packed(image: te.Tensor) -> te.Tensor:
    channels, height, width = image.shape
    shape = (channels // BLOCK, height, width, BLOCK)
    return te.compute(shape, lambda c, h, w, lane: image[c * BLOCK + lane, h, w], "pixels")


def _unpacked(image: te.Tensor) -> te.Tensor:
    blocks, height, width, _ = image.shape
    shape = (blocks * BLOCK, height, width)
    return te.compute(shape, lambda c, h, w: image[c // BLOCK, h, w, c % BLOCK], "unpack")


def _packed_schedule(*reducing: str) -> irc.Schedule:
    """Each task is a row of one block. Four pixels at a time are summed in registers."""
    schedule = irc.Schedule()
    conv = schedule["conv"]
    w_o, w_i = conv.split("w", 4)
    conv.reorder(*reducing, w_i, "lane")
    conv.parallelize(conv.merge("f", "h"))
    schedule["conv.init"].compute_at("conv", w_o)
    conv.cache_write("conv", w_o)
    conv.kernelize(w_i, "lane")

    schedule["pad"].parallelize("c")
    copies = {
        "pixels": ("c", "h", "lane"),
        "weights": ("f", "c", "lane"),
        "unpack": ("c", "h", "w"),
    }
    for name, (first, second, last) in copies.items():
        copy = schedule[name]
        copy.parallelize(copy.merge(first, second))
        copy.unroll(last)
    return schedule


def _convolve(image: Array, filters: Array) -> Array:
    return np.asarray(np.einsum("chwrs,fcrs->fhw", windows_of(image), filters, optimize=True))


def convolve_each_channel(image: Array, filters: Array) -> Array:
    return np.asarray(np.einsum("chwrs,crs->chw", windows_of(image), filters[:, 0]))
