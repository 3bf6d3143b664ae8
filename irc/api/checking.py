"""`--check-each`: runs a program after every pass, to find the first that changes its result."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from xdsl.dialects.builtin import ModuleOp, StringAttr
from xdsl.passes import ModulePass

from irc.api.arguments import OPEN_SIZE, outputs_of, random_arguments
from irc.api.comparison import compare
from irc.api.job import Job, start_job
from irc.api.plain import plain_call
from irc.backends.signature import Parameter, Signature
from irc.dialects.elements import Array
from irc.dialects.functions import functions_in
from irc.errors import Error, note
from irc.remarks import listening

_SEED = 0
_SIZES = (OPEN_SIZE, 4, 1)
"""Tried in turn, since a size may index a small buffer of static shape."""


@dataclass(frozen=True)
class _Baseline:
    signature: Signature
    arguments: Sequence[Array]
    outputs: dict[str, Array]


class ResultChecker:
    """Holds each public function to the results that it gave when it could first be run.

    That is before the first pass, unless it has ops that some pass must lower. `warn` hears of
    every time that a function goes unchecked.
    """

    def __init__(
        self,
        module: ModuleOp,
        warn: Callable[[str], object],
        arguments: Sequence[Array] | None = None,
    ) -> None:
        self._warn, self._given = warn, arguments
        self._baselines: dict[str, _Baseline] = {}
        self._passes = self._comparisons = 0
        self._check(module, None)

    def after_pass(self, member: ModulePass, module: ModuleOp, _seconds: float) -> None:
        """A hook for the pass manager."""
        self._passes += 1
        self._check(module, member.name)

    def finish(self) -> None:
        """Silence would say that the passes are right, so having compared nothing is an error."""
        if not self._passes:
            self._warn("there is no pass to check")
        elif not self._comparisons:
            raise Error("no pass was checked: no function could be run both before and after one")

    def _check(self, module: ModuleOp, author: str | None) -> None:
        when = f"after pass '{author}'" if author else "before the first pass"
        names = _entries_of(module)
        if lost := [name for name in self._baselines if name not in names]:
            raise Error(f"pass '{author}' removes the public function @{lost[0]}")
        for name in names:
            try:
                with listening(lambda _: None):
                    difference = self._difference(start_job(module, "reference", name, "fast"))
            except Error as error:
                reason = error.diagnostics[0]
                place = f" ({reason.position})" if reason.position else ""
                self._warn(f"cannot check @{name} {when}: {reason.message}{place}")
                continue
            if difference is not None:
                notes = [note(each.message, each.position) for each in difference.diagnostics]
                raise Error(f"pass '{author}' changes the result of @{name}", None, notes)

    def _difference(self, job: Job) -> Error | None:
        """What is wrong with the function's results. Raises if it cannot tell."""
        baseline = self._baselines.get(job.signature.name)
        if baseline is None:
            self._baselines[job.signature.name] = self._first_run(job)
            return None
        if _types_of(job.signature) != _types_of(baseline.signature):
            raise Error("its arguments or results have changed type")
        call = plain_call(job, baseline.arguments)
        self._comparisons += 1
        try:
            outputs = outputs_of(call, job.signature, baseline.arguments)
            # A buffer that only one of the two writes must come out as it went in.
            parameters = zip(job.signature.arguments, baseline.arguments, strict=True)
            given = {parameter.name: array for parameter, array in parameters}
            for name in baseline.outputs | outputs:
                compare(name, (given | outputs)[name], (given | baseline.outputs)[name])
        except Error as error:
            return error
        return None

    def _first_run(self, job: Job) -> _Baseline:
        signature, errors = job.signature, []
        draws = list(_draws(signature.arguments)) if self._given is None else [self._given]
        call = plain_call(job, draws[0])
        for arguments in draws:
            try:
                return _Baseline(signature, arguments, outputs_of(call, signature, arguments))
            except Error as error:
                errors.append(error)
        raise errors[0]


def _entries_of(module: ModuleOp) -> list[str]:
    """The others are checked through their callers."""
    private = StringAttr("private")
    visibilities = {f.sym_name.data: f.sym_visibility for f in functions_in(module)}
    return [name for name, found in visibilities.items() if found != private or name == "main"]


def _draws(parameters: Sequence[Parameter]) -> Iterator[list[Array]]:
    """A wide integer scalar is taken for a size, and failing that for a subscript."""
    counts = [
        number
        for number, parameter in enumerate(parameters)
        if parameter.kind == "scalar" and parameter.dtype.name in ("int32", "int64")
    ]
    if not counts and not any(None in parameter.shape for parameter in parameters):
        yield random_arguments(parameters, _SEED)
        return
    for size in _SIZES:
        drawn = random_arguments(parameters, _SEED, size)
        if counts:
            yield [np.full_like(a, size) if n in counts else a for n, a in enumerate(drawn)]
        yield drawn


def _types_of(signature: Signature) -> list[list[object]]:
    groups = (signature.arguments, signature.results)
    return [[(parameter.dtype, parameter.shape) for parameter in group] for group in groups]
