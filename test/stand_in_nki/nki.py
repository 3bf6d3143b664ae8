"""A stand-in for AWS's `nki`: with this folder on the path, a kernel's file runs on nki-sim."""

import inspect
import sys
from pathlib import Path
from types import ModuleType

from irc.backends.nki.simulator import Simulation
from irc.targets.trainium import trainium_target

# The file only imports these. The simulator runs it again, with modules of its own.
isa = sys.modules["nki.isa"] = ModuleType("nki.isa")
language = sys.modules["nki.language"] = ModuleType("nki.language")


def jit(kernel):
    path = Path(inspect.getfile(kernel))
    simulation = Simulation(path.read_text(), trainium_target("trn2"), path.name)

    def call(*arguments):
        results, _ = simulation.run(kernel.__name__, *arguments)
        return results[0] if len(results) == 1 else results

    return call
