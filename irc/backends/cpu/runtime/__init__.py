"""Compiles, loads and calls programs on this machine, with no C compiler."""

from irc.backends.cpu.runtime.cores import available_threads
from irc.backends.cpu.runtime.entry import load
from irc.backends.cpu.runtime.machine import Machine
from irc.backends.cpu.runtime.peak import peak_flops

__all__ = ["Machine", "available_threads", "load", "peak_flops"]
