"""A NumPy implementation of the NKI API that runs, checks and times a kernel's Python file."""

from irc.backends.nki.simulator.findings import Findings
from irc.backends.nki.simulator.simulation import Simulation

__all__ = ["Findings", "Simulation"]
