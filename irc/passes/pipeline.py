"""The two kinds of pass that irc has."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Sequence

from xdsl.context import Context
from xdsl.dialects.builtin import ModuleOp
from xdsl.dialects.func import FuncOp
from xdsl.passes import ModulePass

from irc.dialects.functions import functions_in


class FunctionPass(ModulePass):
    """A pass that rewrites each function by itself."""

    @abstractmethod
    def rewrite(self, function: FuncOp) -> None: ...

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        for function in functions_in(op):
            self.rewrite(function)


class Pipeline(ModulePass):
    """A pass that is a sequence of others."""

    @abstractmethod
    def passes(self) -> Sequence[ModulePass]: ...

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        for member in self.passes():
            member.apply(ctx, op)
