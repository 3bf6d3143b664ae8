"""Rewrites irc's loop and vector dialects into upstream MLIR's. Each module holds its rules."""

from irc.frontends.export.driver import export_function

__all__ = ["export_function"]
