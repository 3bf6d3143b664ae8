"""Running a program on cuda-sim, with the checks that every such run deserves."""

from typing import NamedTuple

import numpy as np
from programs import assert_close

import irc
from irc.analysis.banks import conflicts_in_launch
from irc.api.cuda import lower
from irc.api.job import start_job
from irc.backends.cuda.simulated import Simulated, faults_of
from irc.dialects.building import ops_of
from irc.dialects.gpu import LaunchOp
from irc.targets.gpu import gpu_target


class Run(NamedTuple):
    results: list
    conflicts: int


def simulate(source, arguments, schedule=None, numerics="fast"):
    """Compiles and runs `source`. It must have no fault, and the conflicts that were foreseen."""
    program = lower(start_job(source, "cuda-sim", None, numerics), gpu_target(), schedule)
    results, findings, status = Simulated(program).run(arguments)
    program.check_status(status)
    assert faults_of(findings) is None, faults_of(findings)
    foreseen = {
        kernel.symbol: conflicts_in_launch(*ops_of(function, LaunchOp))
        for function, kernel in program.kernels.items()
    }
    for launch in findings.launches:
        count = foreseen[launch.name]
        assert count in (None, launch.bank_conflicts), f"{count} conflicts foreseen for {launch}"
    return Run(results, findings.bank_conflicts)


def assert_like_reference(source, schedule=None, numerics="fast", exact=False):
    """Compares the results, and the arguments afterwards. Gives the run."""
    reference = irc.compile(source, target="reference", numerics=numerics)
    draw, parameters = np.random.default_rng(0).standard_normal, reference.signature.arguments
    ours = [
        np.asarray(draw(p.shape) * (9 if p.dtype.kind == "i" else 1), p.dtype) for p in parameters
    ]
    theirs = [array.copy() for array in ours]
    run, wanted = simulate(source, ours, schedule, numerics), reference(*theirs)
    wanted = wanted if isinstance(wanted, tuple) else [wanted] * (wanted is not None)
    for got, want in zip([*run.results, *ours], [*wanted, *theirs], strict=True):
        (np.testing.assert_array_equal if exact else assert_close)(got, np.asarray(want))
    return run


def cuda_text(source, schedule=None):
    return lower(start_job(source, "cuda", None, "fast"), gpu_target(), schedule).text()
