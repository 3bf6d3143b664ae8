"""A schedule is a list of steps, each a primitive applied to a stage."""

from __future__ import annotations

from collections.abc import Iterable, Iterator


class Step:
    """`Step("split", "matmul", "i", 8)` splits loop `i` of stage `matmul` by 8."""

    __slots__ = ("arguments", "primitive", "stage")

    def __init__(self, primitive: str, stage: str, *arguments: str | int) -> None:
        self.primitive, self.stage, self.arguments = primitive, stage, arguments

    def __iter__(self) -> Iterator[str | int]:
        return iter((self.primitive, self.stage, *self.arguments))

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Step) and tuple(self) == tuple(other)

    def __hash__(self) -> int:
        return hash(tuple(self))

    def __str__(self) -> str:
        return " ".join(map(str, self))

    def __repr__(self) -> str:
        return f"Step{tuple(self)}"


class Schedule:
    """Steps in the order in which they apply. Stages that they leave out are scheduled for you."""

    def __init__(self, steps: Iterable[Step] = ()) -> None:
        self.steps = tuple(steps)

    def __iter__(self) -> Iterator[Step]:
        return iter(self.steps)

    def __str__(self) -> str:
        return "".join(f"{step}\n" for step in self.steps)
