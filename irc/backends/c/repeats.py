"""Names for the long parts that indices and guards would otherwise repeat."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence

from irc.backends.c.indices import Indices
from irc.backends.c.values import Values
from irc.backends.c.writer import Writer
from irc.index import Division, Index, Mod

_SHORTEST = 3
"""The variables and divisions that a part must have to be worth a name."""


class Repeats:
    """A part keeps its name until the block in which it was declared ends."""

    def __init__(self, writer: Writer, values: Values, indices: Indices) -> None:
        self._writer, self._values, self._indices = writer, values, indices

    def declare(self, wanted: Sequence[tuple[Index, str]]) -> None:
        """Names each part that recurs but for a constant. A whole expression brings its name."""
        indices = self._indices
        while True:
            found = [self.shorten(index) for index, _ in wanted]
            parts = [p for index in found for p in _parts(index) if _length(p) >= _SHORTEST]
            counts = Counter(_varying(part * sign) for part in parts for sign in (1, -1))
            repeated = [p for p in parts if counts[_varying(p)] > 1 and not indices.may_wrap(p)]
            if not repeated:
                return
            # One that recurs only because a longer one around it does would be used just once.
            part = max(repeated, key=lambda part: (counts[_varying(part)], _length(part)))
            hint = wanted[found.index(part)][1] if part in found else "n"
            self.declare([(part, hint)])
            span = indices.span(part := self.shorten(part))
            (name,) = self._values.named([indices.value(part)], span.type, hint)
            indices.spans[name], self._writer.parts[part] = span, name

    def shorten(self, index: Index) -> Index:
        for part, name in self._writer.parts.items():
            index = _with_name(index, part, Index.of(name))
        return index


def _parts(index: Index) -> Iterator[Index]:
    yield index
    for atom in index.terms:
        if isinstance(atom, Division):
            yield from _parts(atom.dividend)


def _with_name(index: Index, part: Index, name: Index) -> Index:
    for sign in (1, -1):
        if (rest := index - part * sign).is_constant:
            return name * sign + rest

    if index.is_linear:
        return index

    def rewritten(atom: object) -> Index:
        if not isinstance(atom, Division):
            return Index.of(atom)
        dividend = _with_name(atom.dividend, part, name)
        return dividend % atom.divisor if isinstance(atom, Mod) else dividend // atom.divisor

    return Index.sum((rewritten(atom) * n for atom, n in index.terms.items()), index.constant)


def _varying(index: Index) -> Index:
    return index - index.constant


def _length(index: Index) -> int:
    divisions = (atom for atom in index.terms if isinstance(atom, Division))
    return len(index.terms) + sum(_length(atom.dividend) for atom in divisions)
