"""Conditions on integers, handed to isl as matrices, since its parser of formulas is slow."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import lru_cache, reduce
from typing import Any, NamedTuple

import islpy as isl

from irc.index import Division, FloorDiv, Index, Mod


@dataclass(frozen=True)
class Connective:
    word: str
    parts: tuple[Formula, ...]


Formula = Index | Connective
"""A condition on integer variables. An `Index` holds where it is not negative."""


def all_of(parts: Iterable[Formula]) -> Formula:
    return Connective("and", (*parts,) or (Index.of(0),))


def any_of(parts: Iterable[Formula]) -> Formula:
    return Connective("or", (*parts,) or (Index.of(-1),))


class _Cell(NamedTuple):
    """Where no row is negative and one alternative of each choice holds."""

    rows: tuple[Index, ...]
    choices: tuple[tuple[_Cell, ...], ...]


@dataclass(frozen=True)
class _Column:
    """Stands for a value of `System.outputs`."""

    number: int


class System:
    """A condition over numbered columns: one for each output, variable and quotient.

    Questions that differ only in what their variables are called have the same form here.
    """

    def __init__(self, condition: Formula, outputs: Sequence[Index] = ()) -> None:
        self._outputs = len(outputs)
        self._columns: dict[Any, int] = {_Column(n): n for n in range(len(outputs))}
        self._quotients: dict[FloorDiv, int] = {}
        self._definitions: list[Index] = []
        gaps = [index - Index.of(_Column(n)) for n, index in enumerate(outputs)]
        rows, choices = self._cell(all_of([*gaps, *(-gap for gap in gaps), condition]))
        self._whole = _Cell((*rows, *self._definitions), choices)
        self._width = len(self._columns) + len(self._quotients)

    @property
    def variables(self) -> list[Any]:
        return list(self._columns)

    def point(self) -> Sequence[int] | None:
        """A solution, the smallest if they are bounded. It starts with the `variables`."""
        return _point(self._whole, self._width)

    def image(self) -> Any:
        """The set of values that the outputs take."""
        hidden = self._width - self._outputs
        return _set(self._whole, self._width).project_out(isl.dim_type.set, self._outputs, hidden)

    def _cell(self, formula: Formula) -> _Cell:
        rows: dict[Index, None] = {}
        choices, pending = [], [formula]
        while pending:
            part = pending.pop()
            if isinstance(part, Index):
                if part.terms or part.constant < 0:
                    rows[self._row(part)] = None
            elif part.word == "and" or len(part.parts) == 1:
                pending += reversed(part.parts)
            else:
                choices.append(tuple(map(self._cell, part.parts)))
        return _Cell(tuple(rows), tuple(choices))

    def _row(self, index: Index) -> Index:
        """A linear expression in the numbers of columns. Quotients count from the end."""
        if index.is_linear:
            columns = self._columns
            terms = {columns.setdefault(v, len(columns)): w for v, w in index.terms.items()}
            return Index(terms, index.constant)
        return Index.sum((self._term(a) * w for a, w in index.terms.items()), index.constant)

    def _term(self, atom: Any) -> Index:
        if not isinstance(atom, Division):
            return self._row(Index.of(atom))
        dividend, key = self._row(atom.dividend), FloorDiv(atom.dividend, atom.divisor)
        is_new = key not in self._quotients
        quotient = Index({self._quotients.setdefault(key, -1 - len(self._quotients)): 1})
        remainder = dividend - quotient * atom.divisor
        if is_new:
            self._definitions += [remainder, atom.divisor - 1 - remainder]
        return remainder if isinstance(atom, Mod) else quotient


def coordinates(point: Any) -> list[int]:
    count = point.get_space().dim(isl.dim_type.set)
    return [point.get_coordinate_val(isl.dim_type.set, n).to_python() for n in range(count)]


@lru_cache(maxsize=1024)
def _point(cell: _Cell, width: int) -> Sequence[int] | None:
    solutions = _set(cell, width)
    if solutions.is_empty():
        return None
    point = (solutions.lexmin() if solutions.is_bounded() else solutions).sample_point()
    return tuple(coordinates(point))


def _set(cell: _Cell, width: int) -> Any:
    """It is read in PolyLib's format, where a row that starts with 1 is an inequality."""
    lines = [f"{len(cell.rows)} {width + 2}"]
    for row in cell.rows:
        weights = ["0"] * width
        for column, weight in row.terms.items():
            weights[column] = str(weight)
        lines.append(f"1 {' '.join(weights)} {row.constant}")
    found = isl.Set("\n".join(lines) + "\n")
    for choice in cell.choices:
        if found.plain_is_empty():
            break
        found = found.intersect(reduce(isl.Set.union, (_set(case, width) for case in choice)))
    return found
