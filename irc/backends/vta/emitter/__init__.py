"""A function as one C file that calls VTA's runtime API."""

from irc.backends.vta.emitter.file import emit

__all__ = ["emit"]
