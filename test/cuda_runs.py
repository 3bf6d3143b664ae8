"""Running a program on cuda-sim, with the checks that every such run deserves."""

from typing import NamedTuple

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
    report: dict


def simulate(source, arguments, schedule=None, numerics="fast", gpu=None):
    """Compiles and runs `source`. It must have no fault, and the conflicts that were foreseen."""
    job = start_job(source, "cuda-sim", None, numerics)
    return run_program(lower(job, gpu_target(gpu), schedule), arguments, job.report)


def run_program(program, arguments, report=None):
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
    return Run(results, findings.bank_conflicts, report)
