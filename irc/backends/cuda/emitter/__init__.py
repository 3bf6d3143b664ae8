"""A host function and its kernels as one file of CUDA C++."""

from irc.backends.cuda.emitter.file import emit

__all__ = ["emit"]
