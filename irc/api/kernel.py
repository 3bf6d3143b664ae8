"""A compiled function."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any, Self

from irc.backends.signature import Signature

if TYPE_CHECKING:
    from irc.schedule.schedule import Schedule, Step


class Kernel(partial[Any]):
    """Call it with one argument for each of the function's; memref arguments change in place.

    It returns an array, a tuple of them, or None. It is a `partial` so that a call reaches the
    back end without a Python frame.
    """

    signature: Signature
    report: dict[str, Any]
    """What was compiled and how, ready for `json.dumps`."""
    _steps: Sequence[Step] | str
    """A kernel from disk has them as text, which is parsed only on demand."""

    def __new__(
        cls,
        call: Callable[..., Any],
        signature: Signature,
        report: dict[str, Any],
        steps: Sequence[Step] | str = (),
    ) -> Self:
        kernel = super().__new__(cls, call)
        kernel.signature, kernel.report, kernel._steps = signature, report, steps
        return kernel

    @property
    def schedule(self) -> Schedule:
        """Every step that was applied, automatic ones included. It gives the same loop nests."""
        from irc.schedule.schedule import Schedule

        steps = self._steps
        return Schedule.parse(steps) if isinstance(steps, str) else Schedule(steps)

    def describe_as(self, other: Kernel) -> None:
        """Takes the report and the schedule of `other`, which it calls for some shapes."""
        self.report, self._steps = other.report, other._steps

    def __copy__(self) -> Self:
        return self

    def __deepcopy__(self, memo: object) -> Self:
        return self

    def __reduce__(self) -> Any:
        raise TypeError("a kernel cannot be pickled; send its source, and compile that")

    def __repr__(self) -> str:
        return f"<irc.Kernel '{self.signature.name}' for {self.report['target']}>"
