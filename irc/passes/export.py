"""The pass that hands a program back to upstream MLIR."""

from __future__ import annotations

from dataclasses import dataclass

from xdsl.dialects.func import FuncOp

from irc.dialects.building import error_at, ops_of
from irc.dialects.gpu import LaunchOp
from irc.dialects.kernels import unmark
from irc.frontends.export import export_function
from irc.passes.pipeline import FunctionPass
from irc.transforms.lower_tensors import lower_to_loops

_ON_TENSORS = ("irc_tensor.", "irc_layout.")


@dataclass(frozen=True)
class ExportPass(FunctionPass):
    """Turns irc's dialects into upstream affine, scf, memref, vector and arith."""

    name = "irc-export"

    def rewrite(self, function: FuncOp) -> None:
        for launch in ops_of(function, LaunchOp):
            reason = "export the bound loops, before irc-lower-to-launches"
            raise error_at(launch, f"cannot export a launch for a GPU: {reason}")
        if any(op.name.startswith(_ON_TENSORS) for op in function.walk()):
            lower_to_loops(function)
        export_function(function)
        unmark(function)
