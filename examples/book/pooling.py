"""3x3 pools. They do little arithmetic, so the padded image is never stored."""

import numpy as np

import irc
from irc import builder as te

from .case import Case
from .windows import r, s, windows_of, with_border


def max_pooling(channels: int = 64, side: int = 64) -> Case:
    image = te.placeholder((channels, side, side), name="image")
    padded = with_border(image, -np.inf)
    result = te.compute(
        image.shape, lambda c, h, w: te.max(padded[c, h + r, w + s], (r, s)), "pool"
    )

    schedule = irc.Schedule()
    _by_rows(schedule)
    return Case(te.build(image, result), schedule, lambda x: windows_of(x, -np.inf).max((3, 4)))


def average_pooling(channels: int = 64, side: int = 64) -> Case:
    """Each row is divided as soon as it is summed, so the sums take one row of storage."""
    image = te.placeholder((channels, side, side), name="image")
    padded = with_border(image)
    sums = te.compute(image.shape, lambda c, h, w: te.sum(padded[c, h + r, w + s], (r, s)), "pool")
    result = te.compute(image.shape, lambda c, h, w: sums[c, h, w] / 9, "mean")

    schedule = irc.Schedule()
    row = _by_rows(schedule)
    schedule["mean"].compute_at("pool", row)
    schedule["mean"].vectorize("w")
    return Case(te.build(image, result), schedule, lambda x: windows_of(x).mean((3, 4)))


def _by_rows(schedule: irc.Schedule) -> str:
    """Makes each row a task and a vector. Gives the loop over rows."""
    schedule["pad"].inline()
    pool = schedule["pool"]
    pool.reorder("r", "s", "w")
    row = pool.merge("c", "h")
    schedule["pool.init"].compute_at("pool", row)
    pool.parallelize(row)
    pool.vectorize("w")
    return row
