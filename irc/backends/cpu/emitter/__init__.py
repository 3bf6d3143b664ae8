"""Translates `irc_affine` and `irc_vector` to LLVM IR, op by op."""

from irc.backends.cpu.emitter.module import emit

__all__ = ["emit"]
