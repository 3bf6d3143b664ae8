"""The passes that make scalar arithmetic cheaper."""

from __future__ import annotations

from dataclasses import dataclass

from xdsl.dialects.func import FuncOp

from irc.passes.pipeline import FunctionPass
from irc.transforms.approximate import approximate_functions
from irc.transforms.strength import reduce_strength, share_reciprocals


@dataclass(frozen=True)
class ReduceStrengthPass(FunctionPass):
    """Makes a power, a division or a clip cheaper, where its other operand is a constant."""

    name = "irc-reduce-strength"

    def rewrite(self, function: FuncOp) -> None:
        reduce_strength(function)


@dataclass(frozen=True)
class ShareReciprocalsPass(FunctionPass):
    """Multiplies a row by a reciprocal, where all of it is divided by one value."""

    name = "irc-share-reciprocals"

    def rewrite(self, function: FuncOp) -> None:
        share_reciprocals(function)


@dataclass(frozen=True)
class ApproximatePass(FunctionPass):
    """Turns exp, log, tanh and erf into polynomials, unless they are f64 or numerics are strict."""

    name = "irc-approximate"

    def rewrite(self, function: FuncOp) -> None:
        approximate_functions(function)
