"""What the tuner and the machines that run its trials say to each other. All of it pickles."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Literal, Protocol

from irc.api.choices import Options

if TYPE_CHECKING:
    from irc.arrays import Array
    from irc.targets.cpu import Cpu

State = Literal["ok", "illegal", "wrong", "crashed", "timeout", "repeat"]
"""An `illegal` point is refused before it is compiled. A `repeat` gives an earlier one's code."""

MODELLED = ("vta-sim", "nki-sim")
TARGETS = ("cpu", "cuda", *MODELLED)


@dataclass(frozen=True)
class Task:
    """A program to time, and the results that it must give."""

    name: str
    key: str
    """A digest of the text, the options and the arguments."""
    text: str = field(repr=False)
    options: Options
    arguments: Sequence[Array] = field(repr=False)
    expected: Mapping[str, Array] = field(repr=False)


@dataclass(frozen=True)
class Candidate:
    """One way to compile a task. With nothing set, it is the default."""

    schedule: str | None = None
    choices: Mapping[str, Mapping[str, str]] = field(default_factory=dict)
    """Labels, by kernel and knob."""
    ranks: Mapping[str, int] = field(default_factory=dict)
    """For a knob's `name`, the place of its option in the cost model's ranking."""


@dataclass(frozen=True)
class Knob:
    """A decision of the automatic scheduler, and how it went."""

    kernel: str
    stage: str
    knob: str
    label: str
    options: int
    """How many are worth a try."""

    @property
    def name(self) -> str:
        return f"{self.stage}.{self.knob}"


@dataclass(frozen=True)
class Outcome:
    state: State
    seconds: float | None = None
    message: str = ""
    schedule: str = ""
    """Every step that was applied."""
    knobs: Sequence[Knob] = ()
    target: str = ""
    """What a database calls the machine."""


@dataclass(frozen=True)
class Trial:
    number: int
    point: Mapping[str, int]
    """For each parameter, the number of its value. The default of a grid has none."""
    values: Mapping[str, Any]
    """The same for people to read: numbers and text."""
    outcome: Outcome


@dataclass(frozen=True)
class Finding:
    """What the search of one kernel, or of a whole program, came to."""

    name: str
    copies: int
    """How often the program has this kernel."""
    points: int
    trials: Sequence[Trial]
    """The default is the first."""
    finals: Mapping[int, float]
    """The seconds of the finalists when measured again, by trial number. The default is one."""
    best: Trial
    importances: Mapping[str, float]

    @property
    def speedup(self) -> float:
        return self.finals[0] / self.finals[self.best.number]


@dataclass(frozen=True)
class Result:
    program: str
    machine: str
    is_modelled: bool
    findings: Sequence[Finding]
    """The last is the whole program's."""


class Rig(Protocol):
    """Machines of one kind. No timing of theirs overlaps other work of theirs on the same cores."""

    @property
    def machine(self) -> str:
        """Their kind. Times are compared only where this is the same."""

    @property
    def cpu(self) -> Cpu:
        """Their processor, by which a network is cut into kernels."""

    @property
    def width(self) -> int:
        """How many candidates at once keep it busy."""

    def trials(
        self, task: Task, candidates: Sequence[Candidate], known: frozenset[str]
    ) -> Iterator[tuple[int, Outcome]]:
        """Each candidate's position and outcome, as they come. `known` is of `code_key`s."""

    def race(self, task: Task, candidates: Sequence[Candidate]) -> list[float | None]:
        """Measures them in turns, on one machine. None stands for one that failed."""

    def close(self) -> None: ...
