"""`trials.csv`: a row for each trial."""

from __future__ import annotations

import csv
from io import StringIO

from irc.tuning.records import Result

_FIXED = ("kernel", "trial", "state", "seconds", "final_seconds", "best")


def trials_csv(result: Result) -> str:
    """A parameter's column is its name, after `$` if the table has a column of that name."""
    trials = [(finding, trial) for finding in result.findings for trial in finding.trials]
    names = [*dict.fromkeys(name for _, trial in trials for name in trial.values)]
    headings = (f"${name}" if name in (*_FIXED, "message") else name for name in names)
    text = StringIO()
    table = csv.writer(text, lineterminator="\n")
    table.writerow(map(_cell, [*_FIXED, *headings, "message"]))
    for finding, trial in trials:
        outcome, is_best = trial.outcome, int(trial.number == finding.best.number)
        times = outcome.seconds, finding.finals.get(trial.number)
        values = (trial.values.get(name) for name in names)
        row = [finding.name, trial.number, outcome.state, *times, is_best, *values, outcome.message]
        table.writerow(map(_cell, row))
    return text.getvalue()


def _cell(value: object) -> object:
    """A spreadsheet would run text that starts like a formula."""
    if not isinstance(value, str):
        return value
    value = value.replace("\r", " ")
    return f"'{value}" if value.lstrip().startswith(("=", "+", "-", "@")) else value
