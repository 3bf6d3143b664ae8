"""Indices, conditions and constants as Python. All are known when NKI's compiler runs."""

from __future__ import annotations

from collections.abc import Iterable
from math import gcd
from typing import Any

import numpy as np
from xdsl.dialects import arith
from xdsl.ir import SSAValue

from irc.analysis.buffers import ALIASING_OPS
from irc.analysis.loops import interval_of, owner_of, tidy
from irc.dialects.affine import IndexOp, TestOp
from irc.dialects.building import error_at
from irc.dialects.elements import constant_of, is_float
from irc.dialects.nki import ViewOp
from irc.index import Index

EXTREMES = {arith.MinSIOp.name: "min", arith.MaxSIOp.name: "max"}
SPELLED_WHERE_USED = (*ALIASING_OPS, arith.ConstantOp, IndexOp, TestOp, ViewOp)
"""The ops that need no statement."""


def expanded(index: Index) -> Index:
    """In terms of loop variables, minima and maxima alone."""
    known: dict[Any, Index | int] = {}
    for variable in index.variables:
        if isinstance(variable.owner, IndexOp):
            known[variable] = expanded(variable.owner.indices[0])
        elif (constant := constant_of(variable)) is not None:
            known[variable] = int(constant)
    return tidy(index.substitute(known))


def literal(value: SSAValue) -> str:
    """A float has the fewest digits that give the same f32, which is what the engines take."""
    if (constant := constant_of(value)) is None:
        raise error_at(owner_of(value), "an instruction of NKI takes no scalar but a constant")
    if not is_float(value.type):
        return str(constant.item())
    number = np.float32(constant.item())
    if not np.isfinite(number):
        return f'float("{number}")'
    short = float(str(number))
    return repr(short if np.float32(short) == number else float(number))


class Scalars:
    def __init__(self) -> None:
        self.names: dict[SSAValue, str] = {}

    def index(self, index: Index) -> str:
        """Python divides as `Index` does. What is added goes before what is taken away."""
        index = expanded(index)
        terms = sorted(index.terms.items(), key=lambda term: (term[1] < 0, -abs(term[1])))
        if terms and terms[0][1] < 0 < index.constant:
            rest = Index(dict(terms)).format(self.names.__getitem__).removeprefix("-")
            text = f"{index.constant} - {rest}"
        else:
            text = Index(dict(terms), index.constant).format(self.names.__getitem__)
        return text.replace(" floordiv ", " // ").replace(" mod ", " % ")

    def extreme(self, function: str, indices: Iterable[Index]) -> str:
        texts = list(map(self.index, indices))
        return texts[0] if len(texts) == 1 else f"{function}({', '.join(texts)})"

    def condition(self, value: SSAValue) -> str:
        if not isinstance(value.owner, TestOp):
            return literal(value)
        return " and ".join(map(self._not_negative, value.owner.indices)) or "True"

    def _not_negative(self, index: Index) -> str:
        index = expanded(index)
        index //= gcd(*index.terms.values()) or 1
        larger = Index({atom: weight for atom, weight in index.terms.items() if weight > 0})
        smaller, slack = larger - index + index.constant, index.constant
        if not larger.terms:
            relation = "==" if smaller.interval(interval_of).low == slack else "<="
            return f"{self.index(smaller)} {relation} {slack}"
        if slack == -1:
            return f"{self.index(larger)} > {self.index(smaller)}"
        return f"{self.index(larger)} >= {self.index(smaller - slack)}"
