"""Checks that a module is well formed, with an error at the op that is not."""

from __future__ import annotations

from xdsl.ir import Operation


def verify(module: Operation) -> None:
    module.verify()
