"""The values of tensors that depend on no argument, such as shapes, found when a rule asks."""

from __future__ import annotations

from xdsl.ir import Operation, SSAValue

from irc.analysis.loops import captured_by
from irc.backends.reference.interpreter import evaluate
from irc.dialects.elements import Array, constant_of


class Folder:
    """Runs the ops that are already emitted, so that no operator is written a second time."""

    def __init__(self) -> None:
        self._values: dict[SSAValue, Array | None] = {}

    def withhold(self, value: SSAValue) -> None:
        """Takes a constant for an argument, so that no shape comes to depend on it."""
        self._values[value] = None

    def value_of(self, wanted: SSAValue) -> Array | None:
        """None if `wanted` depends on an argument."""
        values, pending = self._values, [wanted]
        while pending:
            value = pending.pop()
            if value in values:
                continue
            op, constant = value.owner, constant_of(value)
            if constant is not None or not isinstance(op, Operation):
                values[value] = constant
                continue
            inputs = captured_by(op)
            known = {each: array for each in inputs if (array := values.get(each)) is not None}
            if any(each in values and each not in known for each in inputs):
                values[value] = None
            elif len(known) < len(inputs):
                pending += [value, next(each for each in inputs if each not in known)]
            else:
                values.update(zip(op.results, evaluate(op, known), strict=True))
        return values[wanted]
