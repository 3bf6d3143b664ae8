"""Rewrites upstream MLIR's dialects into irc's. Each dialect's module holds its rules."""

from irc.frontends.upstream.driver import import_upstream
from irc.frontends.upstream.lowerable import check_lowerable

__all__ = ["check_lowerable", "import_upstream"]
