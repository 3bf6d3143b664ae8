"""Prints a function of `irc_nki` instructions as a Python file with one NKI kernel."""

from irc.backends.nki.emitter.kernel import Program, emit
from irc.backends.nki.emitter.writer import checked_name

__all__ = ["Program", "checked_name", "emit"]
