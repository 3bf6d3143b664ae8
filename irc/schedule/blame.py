"""Finding the step behind an error that shows only when the whole program is lowered."""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Callable, Sequence
from functools import cache

from irc.errors import Error, note
from irc.schedule.apply import at_step, marking_new_ops
from irc.schedule.recorder import recording
from irc.schedule.schedule import Schedule, Step

_MOST_LEFT_OUT = 12
"""Each step that is left out costs a compile."""


def blame_step(error: Error, schedule: Schedule, lower: Callable[[Schedule], object]) -> Error:
    """Moves `error` to the step that brings it about, if one does.

    `lower` repeats the failed work on a fresh copy of the program, under a part of the schedule.
    """
    first, steps = error.diagnostics[0], schedule.steps
    positions = {step.position for step in steps} - {None}
    if not positions or first.position in positions:
        return error

    def refusal(part: Sequence[Step]) -> Error | None:
        try:
            with recording():
                lower(Schedule(part))
        except Error as other:
            return other
        return None

    after = cache(lambda count: refusal(steps[:count]))

    def fails_alike(count: int) -> bool:
        return (other := after(count)) is not None and other.diagnostics[0] == first

    if fails_alike(0):
        return error
    count = bisect_left(range(len(steps)), True, lo=1, key=fails_alike)
    last = steps[count - 1]
    if after(count - 1) is None:
        return at_step(error, last)
    # On an accelerator nothing lowers until each operand has its place, so the step that completes
    # a stage may only have let an earlier one's fault show.
    culprit = _maker(error, steps, refusal) or _obstacle(steps, count, refusal)
    if culprit is not None:
        return at_step(error, culprit)
    moved, *notes = at_step(error, last).diagnostics
    doubt = note("the steps before it do not compile by themselves, so the cause may be among them")
    return Error(moved.message, moved.position, [*notes, doubt])


_Refusal = Callable[[Sequence[Step]], Error | None]


def _maker(error: Error, steps: Sequence[Step], refusal: _Refusal) -> Step | None:
    """The step that made the buffer or the stage that the error is about."""
    with marking_new_ops():
        marked = refusal(steps)
    if marked is None or marked.diagnostics[0].message != error.diagnostics[0].message:
        return None
    position = marked.diagnostics[0].position
    return next((step for step in steps if position and step.position == position), None)


def _obstacle(steps: Sequence[Step], count: int, refusal: _Refusal) -> Step | None:
    """The latest of the first `count` steps without which the rest of them compile."""
    for at in reversed(range(count - 1)[-_MOST_LEFT_OUT:]):
        if refusal([*steps[:at], *steps[at + 1 : count]]) is None:
            return steps[at]
    return None
