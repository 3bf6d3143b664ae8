"""Finding the step behind an error that shows only when the whole program is lowered."""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Callable

from irc.errors import Error
from irc.schedule.apply import at_step
from irc.schedule.recorder import recording
from irc.schedule.schedule import Schedule


def blame_step(error: Error, schedule: Schedule, lower: Callable[[Schedule], None]) -> Error:
    """Moves `error` to the step that brings it about, if one does.

    `lower` repeats the failed work on a fresh copy of the program, under a part of the schedule.
    """
    first, steps = error.diagnostics[0], schedule.steps

    def fails_alike(count: int) -> bool:
        try:
            with recording():
                lower(Schedule(steps[:count]))
        except Error as other:
            return other.diagnostics[0] == first
        return False

    if any(step.position == first.position for step in steps) or fails_alike(0):
        return error
    count = bisect_left(range(len(steps)), True, lo=1, key=fails_alike)
    return at_step(error, steps[count - 1])
