"""The passes that take a program from one level to the next."""

from __future__ import annotations

from dataclasses import dataclass

from xdsl.context import Context
from xdsl.dialects.builtin import ModuleOp
from xdsl.dialects.func import FuncOp
from xdsl.passes import ModulePass

from irc.dialects.layout import LayoutOp
from irc.frontends.upstream import import_upstream
from irc.frontends.xdsl import adopt
from irc.passes.pipeline import FunctionPass
from irc.transforms.layouts import expand_layout
from irc.transforms.lower_tensors import lower_to_loops
from irc.transforms.peeling import peel_loops
from irc.transforms.simplify import simplify
from irc.transforms.tails import specialize_tails
from irc.transforms.vectorize import lower_vector_loops


@dataclass(frozen=True)
class ImportPass(ModulePass):
    """Turns upstream linalg, tensor, affine, scf and memref into irc's dialects."""

    name = "irc-import"

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        adopt(op)
        import_upstream(op)


@dataclass(frozen=True)
class LowerLayoutsPass(FunctionPass):
    """Turns each pack and unpack into a computation, which can then be fused."""

    name = "irc-lower-layouts"

    def rewrite(self, function: FuncOp) -> None:
        for op in [op for op in function.walk() if isinstance(op, LayoutOp)]:
            expand_layout(op)


@dataclass(frozen=True)
class LowerToLoopsPass(FunctionPass):
    """Turns tensors into buffers, and computations into plain loop nests."""

    name = "irc-lower-to-loops"

    def rewrite(self, function: FuncOp) -> None:
        lower_to_loops(function)


@dataclass(frozen=True)
class SpecializeTailsPass(FunctionPass):
    """Gives each vector or unrolled loop a constant length, with a version for each tail."""

    name = "irc-specialize-tails"

    def rewrite(self, function: FuncOp) -> None:
        specialize_tails(function)


@dataclass(frozen=True)
class PeelPass(FunctionPass):
    """Cuts the tail and the padded borders off each innermost serial loop of constant length.

    The steps between them then have no branch and no masked load, and LLVM can hoist what they
    share. It simplifies the function if it cuts anything.
    """

    name = "irc-peel"

    def rewrite(self, function: FuncOp) -> None:
        peel_loops(function)


@dataclass(frozen=True)
class SimplifyPass(FunctionPass):
    """Tidies subscripts, and removes needless guards, loops that run once and dead ops.

    A select of the larger or smaller integer becomes a maximum or a minimum. With `keep_loops`,
    every loop stays, for a schedule to name.
    """

    name = "irc-simplify"
    keep_loops: bool = False

    def rewrite(self, function: FuncOp) -> None:
        simplify(function, self.keep_loops)


@dataclass(frozen=True)
class LowerVectorsPass(FunctionPass):
    """Turns vector loops of constant length into irc_vector ops."""

    name = "irc-lower-vectors"

    def rewrite(self, function: FuncOp) -> None:
        lower_vector_loops(function)
