"""Runs the text of a .cu file on the CPU, and checks each access and barrier of its kernels."""

from irc.backends.cuda.simulator.findings import Findings, Launch
from irc.backends.cuda.simulator.simulation import Simulation

__all__ = ["Findings", "Launch", "Simulation"]
