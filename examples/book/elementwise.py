"""Operators that memory bounds: all they need is threads, vectors and one pass over the data."""

import numpy as np
from xdsl.dialects.builtin import ModuleOp

import irc
from irc import builder as te
from irc.dialects.elements import Array

from .case import Case


def vector_add(length: int = 1 << 18) -> Case:
    a, b = te.placeholder(length, name="a"), te.placeholder(length, name="b")
    total = te.compute(length, lambda i: a[i] + b[i], "add")

    schedule = irc.Schedule()
    add = schedule["add"]
    runs, lanes = add.split("i", 8)
    add.parallelize(runs)
    add.vectorize(lanes)
    return Case(te.build([a, b], total), schedule, np.add)


def broadcast_add(side: int = 256) -> Case:
    """Each row is one vector."""
    schedule = irc.Schedule()
    schedule["add"].parallelize("i")
    schedule["add"].vectorize("j")
    return Case(_column_plus_matrix(side), schedule, np.add)


def broadcast_add_by_columns(side: int = 256) -> Case:
    """A poor schedule, for contrast: each column is one vector, whose lanes lie a row apart."""
    schedule = irc.Schedule()
    schedule["add"].reorder("j", "i")
    schedule["add"].parallelize("j")
    schedule["add"].vectorize("i")
    return Case(_column_plus_matrix(side), schedule, np.add)


def _column_plus_matrix(side: int) -> ModuleOp:
    column = te.placeholder((side, 1), name="column")
    matrix = te.placeholder((side, side), name="matrix")
    total = te.compute(matrix.shape, lambda i, j: column[i, 0] + matrix[i, j], "add")
    return te.build([column, matrix], total)


def batch_norm(channels: int = 32, side: int = 28) -> Case:
    """Operators on whole tensors make a stage each, and the schedule inlines them into the last."""
    image = te.placeholder((channels, side, side), name="image")
    names = ("mean", "variance", "gain", "shift")
    mean, variance, gain, shift = (te.placeholder((channels, 1, 1), name=name) for name in names)
    scaled = (image - mean) / te.sqrt(abs(variance) + 1e-5) * gain
    result = te.compute(image.shape, lambda c, h, w: scaled[c, h, w] + shift[c, 0, 0], "norm")

    schedule = irc.Schedule()
    for stage in ("subtract", "absolute", "add", "sqrt", "divide", "multiply"):
        schedule[stage].inline()
    norm = schedule["norm"]
    norm.parallelize(norm.merge("c", "h"))
    norm.vectorize("w")

    def with_numpy(x: Array, mean: Array, variance: Array, gain: Array, shift: Array) -> Array:
        return np.asarray((x - mean) / np.sqrt(abs(variance) + 1e-5) * gain + shift)

    return Case(te.build([image, mean, variance, gain, shift], result), schedule, with_numpy)
