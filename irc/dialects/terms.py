"""Writing scalar or vector arithmetic as Python expressions."""

from __future__ import annotations

from dataclasses import dataclass

from xdsl.dialects.builtin import i1
from xdsl.ir import Attribute, SSAValue

from irc.dialects import vector
from irc.dialects.building import Builder
from irc.dialects.elements import element_of, is_float, scalar_constant, shape_of, vector_of
from irc.dialects.scalars import scalar_op


@dataclass(frozen=True)
class Term:
    """A scalar or a vector. Each operator inserts one op, and a number takes this term's type."""

    builder: Builder
    value: SSAValue

    @property
    def element(self) -> Attribute:
        return element_of(self.value.type)

    def like(self, other: Term | float) -> Term:
        if isinstance(other, Term):
            return other
        value = self.builder.value(scalar_constant(other, self.element))
        if shape := shape_of(self.value.type):
            value = self.builder.value(vector.SplatOp(value, shape))
        return Term(self.builder, value)

    def apply(
        self,
        name: str,
        *others: Term | float,
        element: Attribute | None = None,
        predicate: str | None = None,
    ) -> Term:
        """The scalar op called `name` in each lane, with this term as its first operand."""
        operands = [self.value, *(self.like(other).value for other in others)]
        type, shape = element or self.element, shape_of(self.value.type)
        op = (
            vector.MapOp(name, operands, vector_of(type, shape), predicate)
            if shape
            else scalar_op(name, operands, type, predicate)
        )
        return Term(self.builder, self.builder.value(op))

    def __add__(self, other: Term | float) -> Term:
        return self.apply("arith.addf" if is_float(self.element) else "arith.addi", other)

    def __sub__(self, other: Term | float) -> Term:
        return self.apply("arith.subf" if is_float(self.element) else "arith.subi", other)

    def __mul__(self, other: Term | float) -> Term:
        return self.apply("arith.mulf" if is_float(self.element) else "arith.muli", other)

    def __truediv__(self, other: Term | float) -> Term:
        return self.apply("arith.divf", other)

    def __and__(self, other: Term | int) -> Term:
        return self.apply("arith.andi", other)

    def __or__(self, other: Term | int) -> Term:
        return self.apply("arith.ori", other)

    def __lshift__(self, bits: int) -> Term:
        return self.apply("arith.shli", bits)

    def __rshift__(self, bits: int) -> Term:
        return self.apply("arith.shrsi", bits)

    def cast(self, name: str, element: Attribute) -> Term:
        return self.apply(f"arith.{name}", element=element)

    def compare(self, predicate: str, other: Term | float) -> Term:
        name = "arith.cmpf" if is_float(self.element) else "arith.cmpi"
        return self.apply(name, other, element=i1, predicate=predicate)

    def unless(self, condition: Term, other: Term | float) -> Term:
        """This term, or `other` where `condition` holds."""
        return condition.apply("arith.select", self.like(other), self, element=self.element)

    def at_least(self, bound: Term | float) -> Term:
        """Keeps NaN, and a zero that equals the bound. It is one instruction on x86."""
        bound = self.like(bound)
        return self.unless(self.compare("olt", bound), bound)

    def at_most(self, bound: Term | float) -> Term:
        bound = self.like(bound)
        return self.unless(self.compare("ogt", bound), bound)

    def times_plus(self, factor: Term | float, addend: Term | float) -> Term:
        """A vector rounds once where the machine can, and a scalar rounds twice."""
        if not shape_of(self.value.type):
            return self * factor + addend
        fma = vector.FmaOp(self.value, self.like(factor).value, self.like(addend).value)
        return Term(self.builder, self.builder.value(fma))
