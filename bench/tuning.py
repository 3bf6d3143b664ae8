"""What a minute of `irc-tune` gains, measured again once the tuner is done."""

from __future__ import annotations

import csv
import subprocess
import sys
from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import irc
from bench.measure import best_turns, check
from bench.operators import Workload

DEFAULT, TUNED = "default", "tuned"

_BUDGET = 60
_TUNE = "import sys, irc.tools.tune as tune; sys.exit(tune.main())"


@dataclass(frozen=True)
class Tuning:
    seconds: Mapping[str, float]
    trials: int
    changes: str
    """The winner's choices that are not the default's."""


def tuning_of(workload: Workload, threads: int, rounds: int) -> Tuning:
    with TemporaryDirectory() as folder:
        (source := Path(folder, "kernel.mlir")).write_text(workload.mlir, encoding="utf-8")
        flags = [f"--budget={_BUDGET}", f"--threads={threads}", f"--out={folder}"]
        command = [sys.executable, "-c", _TUNE, str(source), *flags]
        if (done := subprocess.run(command, capture_output=True, text=True)).returncode:
            raise irc.Error(f"the tuner failed:\n{done.stderr}")
        with Path(folder, "trials.csv").open(newline="", encoding="utf-8") as stream:
            rows = [row for row in csv.DictReader(stream) if row["state"] == "ok"]
        databases = {DEFAULT: None, TUNED: Path(folder, "tuning.json")}
        kernels = {n: irc.compile(source, threads=threads, tuning=d) for n, d in databases.items()}
    calls = {name: partial(kernel, *workload.inputs) for name, kernel in kernels.items()}
    check(TUNED, calls[TUNED](), workload)
    best = next(row for row in rows if row["best"] == "1")
    changed = (key for key in best if "." in key and best[key] not in ("", rows[0][key]))
    changes = ", ".join(f"{key.rpartition('.')[2]}: {best[key]}" for key in changed)
    if kernels[TUNED].schedule == kernels[DEFAULT].schedule:
        (seconds,) = best_turns({DEFAULT: calls[DEFAULT]}, rounds).values()
        return Tuning(dict.fromkeys(calls, seconds), len(rows), "none: the same code")
    return Tuning(best_turns(calls, 2 * rounds), len(rows), changes)
