"""The choices that the automatic schedulers leave open to a tuner, or to a tuning database.

A scheduler lays out a `Menu` and calls `decide`. Unless someone is deciding, that is the cost
model's own choice, and the other options are never built.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from hashlib import sha256
from typing import Any, Generic, TypeVar

from irc.remarks import remark
from irc.schedule.nests import Nest, Operand

T = TypeVar("T")


@dataclass(frozen=True)
class Menu(Generic[T]):
    best: Callable[[], T]
    options: Callable[[], Iterable[T]]
    cost: Callable[[T], float] = lambda _: 1
    """By the model. It tells a tuner what to try first."""
    label: Callable[[T], str] = str
    """What a database calls the option."""

    @staticmethod
    def of(best: T, *others: T) -> Menu[T]:
        return Menu(lambda: best, lambda: (best, *others))

    @staticmethod
    def cheapest(
        options: Callable[[], Iterable[T]], cost: Callable[[T], float], label: Callable[[T], str]
    ) -> Menu[T]:
        return Menu(lambda: min(options(), key=cost), options, cost, label)


@dataclass(frozen=True)
class Question:
    kernel: str
    """The same for equal kernels, in any program."""
    stage: str
    knob: str
    menu: Menu[Any]


Chooser = Callable[[Question], str | None]
"""Gives an option's label, or None to leave the choice to the model."""

Choices = Mapping[str, Mapping[str, str]]
"""Labels, by kernel and then by knob."""


@dataclass(frozen=True)
class _Deciding:
    chooser: Chooser
    kernels: dict[str, str] = field(default_factory=dict)
    """A stage is the kernel that it was when first seen, whatever is then done to it."""


_deciding: ContextVar[_Deciding | None] = ContextVar("deciding", default=None)


@contextmanager
def deciding(chooser: Chooser) -> Iterator[None]:
    token = _deciding.set(_Deciding(chooser))
    try:
        yield
    finally:
        _deciding.reset(token)


def following(choices: Choices) -> Chooser:
    return lambda question: choices.get(question.kernel, {}).get(question.knob)


def decide(nest: Nest, knob: str, menu: Menu[T]) -> T:
    if (state := _deciding.get()) is None:
        return menu.best()
    kernel = state.kernels.setdefault(nest.name, kernel_key(nest))
    if (label := state.chooser(Question(kernel, nest.name, knob, menu))) is not None:
        for option in menu.options():
            if menu.label(option) == label:
                return option
    best = menu.best()
    if label not in (None, menu.label(best)):
        remark(f"'{nest.name}' has no {knob} '{label}' here, so the model chooses", None)
    return best


def kernel_key(nest: Nest) -> str:
    """Databases hold these, so what goes into one is part of their format."""

    def described(operand: Operand) -> tuple[object, ...]:
        subscripts = [i.format(lambda v: v if isinstance(v, str) else "?") for i in operand.indices]
        return operand.shape, operand.item_bytes, subscripts, operand.constant

    facts = [*nest.extents.items()], [*map(described, nest.operands)], sorted(nest.dynamic)
    return sha256(ascii(facts).encode()).hexdigest()[:24]


def sizes_label(sizes: Mapping[str, int]) -> str:
    return " ".join(f"{axis}={size}" for axis, size in sizes.items())
