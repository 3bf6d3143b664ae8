"""What the ops that hold index expressions have in common."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from enum import Enum
from itertools import count
from typing import Any, ClassVar, NamedTuple

from xdsl.dialects.builtin import FloatAttr, IntegerAttr
from xdsl.ir import Attribute, Data, Region, SSAValue
from xdsl.irdl import base, irdl_attr_definition, prop_def
from xdsl.parser import AttrParser
from xdsl.printer import Printer
from xdsl.utils.exceptions import VerifyException

from irc.dialects.base import Op
from irc.dialects.elements import INDEX, element_of, shape_of
from irc.index import Index, Variable
from irc.wording import counted

Subscript = Index | int | SSAValue
Scalar = IntegerAttr[Any] | FloatAttr[Any]
SCALAR_CONSTRAINT = base(IntegerAttr) | base(FloatAttr)


class Lane(Enum):
    """The position in a vector, as an index variable. Only 2-D vectors have rows."""

    ROW = "row"
    LANE = "lane"

    __hash__ = object.__hash__  # That of `Enum` runs Python code.

    def __str__(self) -> str:
        return self.value


class Slot(NamedTuple):
    """Stands for an op's index operand in a stored expression."""

    position: int

    def __str__(self) -> str:
        return f"d{self.position}"


@irdl_attr_definition
class IndicesAttr(Data[tuple[Index, ...]]):
    """Expressions over slots and lanes: `#irc_affine.indices<d0 * 4 + lane, d1 mod 2>`."""

    name = "irc_affine.indices"

    def print_parameter(self, printer: Printer) -> None:
        printer.print_string(f"<{', '.join(index.format() for index in self.data)}>")

    @classmethod
    def parse_parameter(cls, parser: AttrParser) -> tuple[Index, ...]:
        """Reads what `print_parameter` writes, for programs that use xDSL's parser."""

        def factor() -> Index:
            if parser.parse_optional_punctuation("-"):
                return -factor()
            if parser.parse_optional_punctuation("("):
                inner = total()
                parser.parse_punctuation(")")
                return inner
            if (word := parser.parse_optional_identifier()) is None:
                return Index.of(parser.parse_integer())
            return Index.of(Slot(int(word[1:])) if word[1:].isdigit() else Lane(word))

        def product() -> Index:
            value = factor()
            while True:
                if parser.parse_optional_punctuation("*"):
                    value *= parser.parse_integer()
                elif parser.parse_optional_keyword("floordiv"):
                    value //= parser.parse_integer()
                elif parser.parse_optional_keyword("mod"):
                    value %= parser.parse_integer()
                else:
                    return value

        def total() -> Index:
            value = product()
            while sign := next(filter(parser.parse_optional_characters, "+-"), None):
                value += product() * (1 if sign == "+" else -1)
            return value

        return tuple(parser.parse_comma_separated_list(parser.Delimiter.ANGLE, total))


class IndexedOp(Op):
    """An op whose trailing operands are the variables of its index expressions."""

    FIXED_OPERANDS: ClassVar[int] = 0
    """How many operands come before the variables."""

    expressions = prop_def(IndicesAttr)

    def __init__(
        self,
        fixed: Sequence[SSAValue],
        indices: Iterable[Subscript],
        result_types: Sequence[Attribute] = (),
        regions: Sequence[Region] = (),
        **properties: Attribute | None,
    ) -> None:
        variables, expressions = _stored(indices)
        super().__init__(
            operands=[*fixed, variables],
            result_types=result_types,
            properties={"expressions": expressions, **properties},
            regions=regions,
        )

    @property
    def indices(self) -> tuple[Index, ...]:
        """The expressions, over SSA values and lanes."""
        # Analyses ask far more often than transforms edit, and an edit replaces one of these two.
        stored, operands = self.properties["expressions"], self._operands
        last = self.__dict__.get("_last_indices")
        if last is None or last[0] is not stored or last[1] is not operands:
            slots = dict(zip(map(Slot, count()), operands[self.FIXED_OPERANDS :], strict=False))
            found = tuple(index.substitute(slots) for index in self.expressions.data)
            last = self.__dict__["_last_indices"] = stored, operands, found
        return last[2]

    def set_indices(self, indices: Iterable[Subscript]) -> None:
        variables, self.expressions = _stored(indices)
        old = [*self._operands]
        if (new := old[: self.FIXED_OPERANDS] + variables) != old:
            self.operands = new

    def substitute(self, replacements: Mapping[Any, Index | int | Variable]) -> None:
        self.set_indices(index.substitute(replacements) for index in self.indices)

    @property
    def lanes(self) -> Mapping[Lane, int]:
        """The lanes that the expressions may use, with their extents."""
        return {}

    def verify_(self) -> None:
        variables = self.operands[self.FIXED_OPERANDS :]
        require(all(v.type == INDEX for v in variables), "subscripts must be of type index")
        known = {*map(Slot, range(len(variables))), *self.lanes}
        for index in self.expressions.data:
            for variable in index.variables:
                require(variable in known, f"'{variable}' has no meaning in this op")


class AccessOp(IndexedOp):
    """Reads or writes elements of its last fixed operand, a tensor or a buffer."""

    WRITES: ClassVar[bool] = False

    @property
    def source(self) -> SSAValue:
        return tuple.__getitem__(self._operands, self.FIXED_OPERANDS - 1)

    def retarget(self, source: SSAValue, indices: Iterable[Subscript]) -> None:
        self.operands[self.FIXED_OPERANDS - 1] = source
        self.set_indices(indices)

    @property
    def accessed(self) -> SSAValue:
        """The value that is read or written."""
        return self.operands[0] if self.WRITES else self.results[0]

    @property
    def fallback(self) -> Scalar | None:
        """What a read gives outside its source. Without one, it must stay inside."""
        found = self.properties.get("otherwise")
        return found if isinstance(found, IntegerAttr | FloatAttr) else None

    def verify_(self) -> None:
        super().verify_()
        type, given = self.source.type, len(self.expressions.data)
        rank, element = len(shape_of(type)), element_of(type)
        require(given == rank, f"expected {counted(rank, 'subscript')} for {type}, got {given}")
        got = element_of(self.accessed.type) if self.lanes else self.accessed.type
        require(got == element, f"expected an element of type {element}, got {got}")
        if (fallback := self.fallback) is not None:
            require(fallback.type == element, f"expected a fallback of type {element}")


def require(condition: object, message: str) -> None:
    if not condition:
        raise VerifyException(message)


def _stored(indices: Iterable[Subscript]) -> tuple[list[SSAValue], IndicesAttr]:
    """Splits expressions into operands and an attribute. The largest steps are written first."""
    slots: dict[Any, Slot] = {}
    stored = []
    for index in map(_largest_first, map(Index.of, indices)):
        for variable in index.variables:
            if type(variable) is not Lane:
                slots.setdefault(variable, Slot(len(slots)))
        stored.append(index.substitute(slots))
    return list(slots), IndicesAttr(tuple(stored))


def _largest_first(index: Index) -> Index:
    if len(index.terms) < 2:
        return index
    return Index(dict(sorted(index.terms.items(), key=lambda term: -term[1])), index.constant)
