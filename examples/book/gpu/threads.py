"""Shorthands for the steps that a GPU's schedules take several times over."""

from collections.abc import Sequence
from functools import reduce

from irc.schedule.schedule import Stage

BLOCKS = ("blockIdx.z", "blockIdx.y", "blockIdx.x")
THREADS = ("threadIdx.z", "threadIdx.y", "threadIdx.x")


def cut(stage: Stage, loop: str, **sizes: int) -> list[str]:
    """Cuts `loop` into `LOOP_block` and, inside that, a loop of each name and size."""
    inner: list[str] = []
    for role, size in reversed(sizes.items()):
        names = (f"{loop}_block", f"{loop}_{role}")
        rest = f"{loop}_block" if inner else loop
        inner.insert(0, stage.split(rest, size, tail="predicate", names=names)[1])
    return [f"{loop}_block", *inner]


def bind_all(stage: Stage, loops: Sequence[str], axes: Sequence[str]) -> None:
    """The last loop gets the last axis."""
    for loop, axis in zip(loops, axes[-len(loops) :], strict=True):
        stage.bind(loop, axis)


def merge_all(stage: Stage, *loops: str) -> str:
    return reduce(stage.merge, loops)
