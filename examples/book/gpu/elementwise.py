"""Operators that memory bounds: all they need is many threads on neighbouring elements."""

from dataclasses import replace

import irc
from irc.schedule.schedule import Stage

from .. import elementwise, pooling
from ..case import Case
from .threads import merge_all

BLOCKS, THREADS, MOST_THREADS = 256, 64, 1024


def vector_add(length: int = 1 << 16) -> Case:
    schedule = irc.Schedule()
    _bind(schedule["add"], *schedule["add"].split("i", THREADS))
    return replace(elementwise.vector_add(length), schedule=schedule)


def continuous_broadcast_add(side: int = 256) -> Case:
    """A poor schedule, for contrast: each thread takes a run, so a warp's accesses lie apart."""
    schedule = irc.Schedule()
    add = schedule["add"]
    block, share = add.split(add.merge("i", "j"), parts=BLOCKS)
    thread, _ = add.split(share, parts=THREADS)
    _bind(add, block, thread)
    return replace(elementwise.broadcast_add(side), schedule=schedule)


def alternate_broadcast_add(side: int = 256) -> Case:
    """The whole grid takes one stretch after another, so a warp's accesses are neighbours."""
    schedule = irc.Schedule()
    add = schedule["add"]
    stretch, place = add.split(add.merge("i", "j"), BLOCKS * THREADS, tail="predicate")
    block, thread = add.split(place, THREADS)
    add.reorder(block, thread, stretch)
    _bind(add, block, thread)
    return replace(elementwise.broadcast_add(side), schedule=schedule)


def max_pooling(channels: int = 16, side: int = 64) -> Case:
    """Each thread takes one window, and keeps its running maximum in a register."""
    schedule = irc.Schedule()
    schedule["pad"].inline()
    pool = schedule["pool"]
    block, thread = pool.split(merge_all(pool, "c", "h", "w"), MOST_THREADS)
    _bind(pool, block, thread)
    pool.accumulate_at(thread)
    return replace(pooling.max_pooling(channels, side), schedule=schedule)


def average_pooling(channels: int = 16, side: int = 64) -> Case:
    """The thread that divides a sum also makes it."""
    schedule = irc.Schedule()
    schedule["pad"].inline()
    mean = schedule["mean"]
    block, thread = mean.split(merge_all(mean, "c", "h", "w"), MOST_THREADS)
    schedule["pool"].compute_at("mean", thread)
    _bind(mean, block, thread)
    return replace(pooling.average_pooling(channels, side), schedule=schedule)


def batch_norm(channels: int = 32, side: int = 28) -> Case:
    """The other stages are inlined into the last, as on the CPU."""
    case = elementwise.batch_norm(channels, side)
    schedule = irc.Schedule(step for step in case.schedule if step.primitive == "inline")
    norm = schedule["norm"]
    _bind(norm, *norm.split(merge_all(norm, "c", "h", "w"), MOST_THREADS))
    return replace(case, schedule=schedule)


def _bind(stage: Stage, block: str, thread: str) -> None:
    stage.bind(block, "blockIdx.x")
    stage.bind(thread, "threadIdx.x")
