"""Runs a program on a GPU. Only `device` calls CUDA, and only `frameworks` PyTorch and CuPy."""

from irc.backends.cuda.runtime.calls import load
from irc.backends.cuda.runtime.device import open_device

__all__ = ["load", "open_device"]
