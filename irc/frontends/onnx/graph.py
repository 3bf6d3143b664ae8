"""A model as plain records, which share nothing with the protobuf that they were read from."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from shlex import quote
from typing import Any

from xdsl.dialects.builtin import LocationAttr, NameLoc, StringAttr
from xdsl.ir import Attribute

from irc.dialects.building import location_at
from irc.errors import Error, Position, suggestion
from irc.frontends.onnx.weights import Weight

Shape = tuple[int, ...]


@dataclass(frozen=True)
class Node:
    operator: str
    name: str
    position: Position
    """Its line is the node's number in the graph, from 1."""
    opset: int
    inputs: tuple[str, ...]
    """An input that is left out has no name."""
    outputs: tuple[str, ...]
    attributes: Mapping[str, Any]
    precisions: Mapping[str, int] = field(default_factory=dict)
    """Stream's attributes for the widths of its operands, in a model that is read as a sketch."""

    def __str__(self) -> str:
        if self.name or not self.outputs:
            return f"{self.operator} node {self.name!r}"
        return f"the {self.operator} node that gives {self.outputs[0]!r}"

    def error(self, message: str) -> Error:
        return Error(f"{self}: {message}", self.position)

    @property
    def location(self) -> LocationAttr:
        return NameLoc(StringAttr(self.name or self.operator), location_at(self.position))

    @property
    def needs(self) -> Iterator[str]:
        """Its inputs, and what its branches take from around them."""
        yield from filter(None, self.inputs)
        for value in self.attributes.values():
            if isinstance(value, Graph):
                yield from value.needs


@dataclass(frozen=True)
class Graph:
    weights: Mapping[str, Weight]
    nodes: Sequence[Node]
    """Each comes after those that it needs."""
    outputs: tuple[str, ...]

    @cached_property
    def needs(self) -> list[str]:
        """The values that it uses and does not define."""
        defined = {*self.weights, *(name for node in self.nodes for name in node.outputs)}
        used = [*(name for node in self.nodes for name in node.needs), *self.outputs]
        return [name for name in dict.fromkeys(used) if name not in defined]


@dataclass(frozen=True)
class Port:
    """An input or an output, as the model declares it. An output may leave out its type."""

    name: str
    element: Attribute | None
    dimensions: tuple[int | str, ...] | None
    """Each is a size or a symbol. None leaves even the rank open."""

    def __str__(self) -> str:
        return f"[{', '.join(map(str, self.dimensions or ()))}]"

    @property
    def label(self) -> str:
        return str(self.name)  # Protobuf gives bytes for a name that is not UTF-8.

    def admits(self, shape: Shape) -> bool:
        if self.dimensions is None:
            return True
        pairs = zip(self.dimensions, shape, strict=False)
        fits = all(isinstance(declared, str) or declared == size for declared, size in pairs)
        return fits and len(shape) == len(self.dimensions)


@dataclass(frozen=True)
class Model:
    """Its `repr` says all that the import reads, since that of a weight holds a digest."""

    file: str
    inputs: tuple[Port, ...]
    outputs: tuple[Port, ...]
    graph: Graph
    file_digest: str | None = None
    """The file's SHA-256, if it alone decides the import: with no symbol and no external data."""

    @property
    def symbols(self) -> list[str]:
        dimensions = (each for port in self.inputs for each in port.dimensions or ())
        return list(dict.fromkeys(each for each in dimensions if isinstance(each, str)))

    @property
    def is_static(self) -> bool:
        return not self.symbols and all(port.dimensions is not None for port in self.inputs)

    def bind(self, shapes: Sequence[Shape], sizes: Mapping[str, int] = {}) -> BoundModel:
        """The model for inputs of these shapes, in which the symbols in `sizes` are given."""
        self._require_symbols(sizes)
        found = {symbol: (size, "as it was given") for symbol, size in sizes.items()}
        for number, (port, shape) in enumerate(zip(self.inputs, shapes, strict=True)):
            role = f"arg{number} ({port.name!r})"
            if not port.admits(shape):
                raise Error(f"{role}: expected the shape {port}, got {list(shape)}")
            for symbol, size in zip(port.dimensions or (), shape, strict=False):
                if isinstance(symbol, str):
                    first, where = found.setdefault(symbol, (size, f"in {role}"))
                    if first != size:
                        raise Error(f"{role}: {symbol!r} is {size} here, but {first} {where}")
        return BoundModel(self, tuple(shapes))

    def bind_symbols(self, sizes: Mapping[str, int]) -> BoundModel:
        self._require_symbols(sizes)
        if missing := [symbol for symbol in self.symbols if symbol not in sizes]:
            flags = " ".join(f"--dim {quote(symbol)}=SIZE" for symbol in missing)
            raise Error(f"'{self.file}' has symbolic dimensions; bind them with {flags}")
        shapes = []
        for port in self.inputs:
            if port.dimensions is None:
                raise Error(f"'{self.file}' does not give the rank of its input {port.name!r}")
            shapes.append(tuple(sizes[n] if isinstance(n, str) else n for n in port.dimensions))
        return BoundModel(self, tuple(shapes))

    def _require_symbols(self, sizes: Mapping[str, int]) -> None:
        for symbol in sizes:
            if symbol not in self.symbols:
                hint = suggestion(symbol, self.symbols)
                raise Error(f"'{self.file}' has no symbolic dimension {symbol!r}{hint}")


@dataclass(frozen=True)
class BoundModel:
    """A model, and the shape of each of its inputs."""

    model: Model = field(repr=False)
    shapes: tuple[Shape, ...]
