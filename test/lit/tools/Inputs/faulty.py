"""Passes with planted faults, for `irc-opt --load`."""

from dataclasses import dataclass

from xdsl.dialects import arith
from xdsl.passes import ModulePass
from xdsl.rewriter import Rewriter

from irc.dialects.affine import ForOp, StoreOp
from irc.dialects.building import erase, position_of
from irc.errors import note
from irc.remarks import remark


class AddsInstead(ModulePass):
    """Turns each product into a sum."""

    name = "adds-instead"

    def apply(self, ctx, op):
        for product in [each for each in op.walk() if isinstance(each, arith.MulfOp)]:
            Rewriter.replace_op(product, arith.AddfOp(*product.operands))


@dataclass(frozen=True)
class ShiftsEnd(ModulePass):
    """Moves the end of each loop."""

    name = "shifts-end"
    by: int

    def apply(self, ctx, op):
        for loop in [each for each in op.walk() if isinstance(each, ForOp)]:
            loop.set_bounds(loop.lower, [bound + self.by for bound in loop.upper])


class DropsStores(ModulePass):
    """Removes every store."""

    name = "drops-stores"

    def apply(self, ctx, op):
        for store in [each for each in op.walk() if isinstance(each, StoreOp)]:
            erase(store)


class Crashes(ModulePass):
    """Raises."""

    name = "crashes"

    def apply(self, ctx, op):
        raise ValueError("no luck")


class AdmiresProducts(ModulePass):
    """Changes nothing."""

    name = "admires-products"

    def apply(self, ctx, op):
        for product in [each for each in op.walk() if isinstance(each, arith.MulfOp)]:
            remark("a fine product", position_of(product), [note("of two", position_of(product))])
