"""Compiles, loads and calls programs on this machine, with no C compiler."""

from irc.backends.cpu.runtime.cores import available_threads
from irc.backends.cpu.runtime.machine import Machine

__all__ = ["Machine", "available_threads"]
