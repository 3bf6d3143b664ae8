"""A matrix product under three schedules, each with better locality than the last."""

import numpy as np
from xdsl.dialects.builtin import ModuleOp

import irc
from irc import builder as te

from .case import Case


def _matmul(side: int) -> ModuleOp:
    a, b = te.placeholder((side, side), name="a"), te.placeholder((side, side), name="b")
    k = te.reduce_axis(side, "k")
    product = te.compute((side, side), lambda i, j: te.sum(a[i, k] * b[k, j], k), "matmul")
    return te.build([a, b], product)


def matmul_by_rows(side: int = 512) -> Case:
    """With `j` innermost, both `b` and the result are walked along their rows.

    The book leaves `j` to LLVM's vectorizer. irc runs a scheduled stage as written, so we mark it.
    """
    schedule = irc.Schedule()
    schedule["matmul"].reorder("i", "k", "j")
    schedule["matmul"].parallelize("i")
    schedule["matmul"].vectorize("j")
    return Case(_matmul(side), schedule, np.matmul)


def blocked_matmul(side: int = 512) -> Case:
    """Each task makes one 32 by 32 block, which stays in the first-level cache."""
    schedule = irc.Schedule()
    _block(schedule)
    return Case(_matmul(side), schedule, np.matmul)


def write_cached_matmul(side: int = 512) -> Case:
    """The block is summed in a dense buffer of its own, and then written out once."""
    schedule = irc.Schedule()
    task = _block(schedule)
    schedule["matmul"].cache_write("matmul", task)
    return Case(_matmul(side), schedule, np.matmul)


def _block(schedule: irc.Schedule) -> str:
    """Gives the loop over blocks."""
    matmul = schedule["matmul"]
    i_o, j_o, i_i, j_i = matmul.tile(i=32, j=32)
    k_o, k_i = matmul.split("k", 4)
    matmul.reorder(k_o, i_i, k_i, j_i)
    task = matmul.merge(i_o, j_o)
    schedule["matmul.init"].compute_at("matmul", task)
    matmul.parallelize(task)
    matmul.unroll(k_i)
    matmul.vectorize(j_i)
    return task
