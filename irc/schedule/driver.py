"""The order in which every automatic scheduler takes the stages of a function."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import suppress

from xdsl.dialects.builtin import UnitAttr

from irc.dialects.affine import StageOp
from irc.schedule.lookup import stages_in
from irc.schedule.nests import reduces
from irc.schedule.recorder import Recorder, Refused, StageRecorder
from irc.schedule.rows import RowGroup, row_group


def schedule_stages(
    recorder: Recorder,
    *,
    rows: Callable[[StageRecorder, RowGroup], bool],
    is_open: Callable[[StageOp], bool],
    alone: Callable[[StageRecorder], None],
) -> list[str]:
    """Rows and then reductions go first, since they take other stages into their loops.

    `rows` schedules a group's host, or declines. `alone` schedules any other stage that `is_open`.
    A plan that is refused midway stays as far as it got. Gives the names of the hosts.
    """
    hosts = []
    for name, host in reversed(stages_in(recorder.function, StageOp)):
        if host.parent_op() is recorder.function and (group := row_group(host)):
            hosts.append(name)
            with suppress(Refused):
                if not rows(StageRecorder(recorder, name), group):
                    hosts.pop()
    done = set(hosts)
    for is_due in (lambda stage: reduces(stage) and is_open(stage), is_open):
        while due := _first(recorder, done, is_due):
            done.add(due)
            with suppress(Refused):
                alone(StageRecorder(recorder, due))
    for _, stage in stages_in(recorder.function, StageOp):
        stage.scheduled = UnitAttr()
    return sorted(hosts)


def _first(recorder: Recorder, done: set[str], is_due: Callable[[StageOp], object]) -> str | None:
    """Looked up afresh each time, since scheduling one stage makes and remakes others."""
    for name, stage in stages_in(recorder.function, StageOp):
        if name not in done and stage.scheduled is None and is_due(stage):
            return name
    return None
