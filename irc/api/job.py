"""One compile in progress, and the steps that every target begins with."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from time import perf_counter
from typing import TYPE_CHECKING, Any

from xdsl.dialects.builtin import ModuleOp
from xdsl.dialects.func import FuncOp

from irc.analysis.work import flops_of
from irc.api.choices import Options
from irc.api.modules import Source, expect, module_of
from irc.backends.signature import Parameter, Signature, signature_of
from irc.collector import collecting_rarely
from irc.dialects.building import erase
from irc.dialects.functions import entry_of, is_strict, set_numerics
from irc.dialects.kernels import kernel_calls
from irc.frontends.upstream import check_lowerable
from irc.passes.lowering import ImportPass
from irc.passes.manager import Hook, run_passes
from irc.remarks import Listener

if TYPE_CHECKING:
    from irc.api.database import Database
    from irc.schedule.schedule import Step


@dataclass(frozen=True)
class Job:
    module: ModuleOp
    """In irc's own dialects, with no function but the entry and its kernels."""
    signature: Signature
    report: dict[str, Any]
    remarks: Listener | None
    hooks: list[Hook] = field(default_factory=list)
    """Called after each pass of the target's pipeline."""
    steps: list[Step] = field(default_factory=list)
    """Those that have been applied, given or automatic."""
    options: Options = field(default_factory=Options)
    tuning: Database | None = None
    exports: dict[str, Callable[[Path], Mapping[Path, str | bytes]]] = field(default_factory=dict)
    """The files that a simulator can write of its last call: a `trace` or a `dump`, at a path."""

    @property
    def function(self) -> FuncOp:
        return entry_of(self.module, self.signature.name)


def start_job(
    source: Source, target: str, entry: str | None, numerics: str, remarks: Listener | None = None
) -> Job:
    """With the target's defaults."""
    return job_of(source, Options(target, numerics=numerics), entry, remarks)


def job_of(
    source: Source, options: Options, entry: str | None = None, remarks: Listener | None = None
) -> Job:
    if entry is not None:
        expect("entry", entry, str, "a function's name")
    report: dict[str, Any] = {
        "target": options.target,
        "cpu": None,
        "threads": 1,
        "workspace_bytes": None,
        "schedule": [],
        "cache": "off",
        "compile_seconds": {},
    }
    with phase(report, "parse"):
        module = module_of(source)
    with phase(report, "import"):
        chosen = entry_of(module, entry)
        chosen.sym_visibility = None  # The import drops a private function that nobody calls.
        name = chosen.sym_name.data
        set_numerics(module, options.numerics)
        run_passes(module, [ImportPass()], remarks=remarks)
        function = entry_of(module, name)
        kept = dict.fromkeys([function, *kernel_calls(function).values()])
        for each in kept:
            check_lowerable(each)  # While the callees are there, to tell why a call is left.
        for other in [op for op in module.walk() if isinstance(op, FuncOp) and op not in kept]:
            erase(other)
        signature = signature_of(function)
        report.update(
            entry=name,
            numerics="strict" if is_strict(function) else "fast",
            signature={
                "arguments": [_describe(argument) for argument in signature.arguments],
                "results": [_describe(result) for result in signature.results],
            },
            flops=flops_of(function),
        )
    return Job(module, signature, report, remarks, options=options)


@contextmanager
def phase(report: dict[str, Any], name: str) -> Iterator[None]:
    start = perf_counter()
    with collecting_rarely():
        yield
    report["compile_seconds"][name] = perf_counter() - start


def _describe(parameter: Parameter) -> dict[str, Any]:
    given = {key: value for key, value in vars(parameter).items() if value is not None}
    return given | {"dtype": parameter.dtype.name, "shape": list(parameter.shape)}
