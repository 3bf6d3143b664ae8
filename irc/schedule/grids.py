"""The points of a grid that meet its constraints, counted and numbered without listing them."""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from math import factorial, prod
from typing import Any

from irc.errors import Error, note
from irc.limits import MAX_GRID_TESTS
from irc.syntax.constraints import Constraint

Point = Mapping[str, int]
"""For each parameter, the number of its value."""


class Orders(Sequence[Any]):
    """Every order of some names, as tuples. The first is the one given."""

    def __init__(self, names: Sequence[str]) -> None:
        self.names = tuple(names)

    def __len__(self) -> int:
        return factorial(len(self.names))

    def __getitem__(self, number: Any) -> Any:
        if not 0 <= number < len(self):
            raise IndexError(number)
        left, order = list(self.names), []
        while left:
            at, number = divmod(number, factorial(len(left) - 1))
            order.append(left.pop(at))
        return tuple(order)


@dataclass(frozen=True)
class _Group:
    """Parameters that constraints tie together, and the combinations that meet them."""

    names: Sequence[str]
    rows: Sequence[tuple[int, ...]] | range

    def row(self, number: int) -> tuple[int, ...]:
        found = self.rows[number]
        return found if isinstance(found, tuple) else (found,)


@dataclass(frozen=True)
class Grid:
    values: Mapping[str, Sequence[Any]]
    constraints: Sequence[Constraint] = ()

    @property
    def size(self) -> int:
        """The points before any constraint."""
        return prod(map(len, self.values.values()))

    @property
    def count(self) -> int:
        """The points that meet the constraints. Raises if there are none, and says why."""
        return prod(len(group.rows) for group in self._groups)

    def point(self, number: int) -> Point:
        """One of the first `count`. The last parameters vary fastest."""
        found: dict[str, int] = {}
        for group in reversed(self._groups):
            number, at = divmod(number, len(group.rows))
            found.update(zip(group.names, group.row(at), strict=True))
        return {name: found[name] for name in self.values}

    def __iter__(self) -> Iterator[dict[str, Any]]:
        return (self.values_at(self.point(number)) for number in range(self.count))

    def values_at(self, point: Point) -> dict[str, Any]:
        return {name: self.values[name][number] for name, number in point.items()}

    def violated(self, values: Mapping[str, Any]) -> Constraint | None:
        return next((each for each in self.constraints if not each.holds(values)), None)

    @cached_property
    def possible(self) -> Mapping[str, Sequence[int]]:
        """For each parameter, the numbers of the values that some point has."""
        found = {
            name: rows if isinstance(rows := group.rows, range) else sorted({r[at] for r in rows})
            for group in self._groups
            for at, name in enumerate(group.names)
        }
        return {name: found[name] for name in self.values}

    @cached_property
    def _groups(self) -> list[_Group]:
        ties = [{name} for name in self.values]
        for constraint in self.constraints:
            if not constraint.parameters and not constraint.holds({}):
                raise _emptied(constraint, [])
            tied = [tie for tie in ties if not tie.isdisjoint(constraint.parameters)]
            for other in tied[1:]:
                tied[0] |= other
                ties.remove(other)
        return [self._group([name for name in self.values if name in tie]) for tie in ties]

    def _group(self, names: Sequence[str]) -> _Group:
        own = [each for each in self.constraints if not each.parameters.keys().isdisjoint(names)]
        if not own:
            return _Group(names, range(len(self.values[names[0]])))
        if rows := self._rows(names, own):
            return _Group(names, rows)
        # Each try may take as long as the count did.
        at = bisect_left(range(1, len(own)), True, key=lambda n: not self._rows(names, own[:n]))
        raise _emptied(own[at], own[:at] if at and self._rows(names, [own[at]]) else [])

    def _rows(self, names: Sequence[str], own: Sequence[Constraint]) -> list[tuple[int, ...]]:
        """Each constraint is tested as soon as its parameters have values."""
        rows: list[tuple[int, ...]] = [()]
        for count, name in enumerate(names, 1):
            known = names[:count]
            due = [c for c in own if name in c.parameters and c.parameters.keys() <= {*known}]
            if (tried := len(rows) * len(self.values[name])) > MAX_GRID_TESTS:
                tied = ", ".join(f"${each}" for each in known)
                message = f"{tied} would take {tried:,} tests, over the limit of {MAX_GRID_TESTS:,}"
                raise Error(f"{message}; use shorter orders or ranges", own[0].position)
            earlier, rows = rows, []
            for row in earlier:
                values = self.values_at(dict(zip(known, row, strict=False)))
                for number, value in enumerate(self.values[name]):
                    values[name] = value
                    if all(constraint.holds(values) for constraint in due):
                        rows.append((*row, number))
        return rows


def _emptied(constraint: Constraint, earlier: Sequence[Constraint]) -> Error:
    notes = (note(f"after `{each.text}`", each.position) for each in earlier)
    message = f"the space is empty: `{constraint.text}` leaves no point"
    return Error(message, constraint.position, notes)
