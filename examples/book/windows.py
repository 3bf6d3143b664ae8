"""The 3x3 window that the convolutions and pools slide over an image with a border of one pixel."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from irc import builder as te
from irc.dialects.elements import Array

r, s = te.reduce_axis(3, "r"), te.reduce_axis(3, "s")


def with_border(image: te.Tensor, filler: float = 0) -> te.Tensor:
    channels, height, width = image.shape

    def pixel(c: te.Expr, h: te.Expr, w: te.Expr) -> te.Expr:
        inside = te.all(h >= 1, h <= height, w >= 1, w <= width)
        return te.where(inside, image[c, h - 1, w - 1], filler)

    return te.compute((channels, height + 2, width + 2), pixel, "pad")


def windows_of(image: Array, filler: float = 0) -> Array:
    """NumPy's view of the same: element `[c, h, w, r, s]`."""
    padded = np.pad(image, [(0, 0), (1, 1), (1, 1)], constant_values=filler)
    return sliding_window_view(padded, (3, 3), axis=(1, 2))
