"""The work of `irc-run`: one call of a kernel, and what is measured and said about it."""

from __future__ import annotations

import json
import sys
import warnings
from argparse import Namespace
from collections.abc import Callable, Mapping, Sequence
from contextlib import closing, nullcontext
from functools import partial
from itertools import combinations
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

import numpy as np

from irc.api.arguments import call_values, outputs_of, random_arguments
from irc.api.comparison import TOLERANCES, compare
from irc.api.compiler import build, cache_entry, database_of, schedule_of
from irc.api.kernel import Kernel
from irc.api.timing import format_seconds, seconds_per_call
from irc.arrays import Array
from irc.backends.signature import Signature
from irc.errors import Error, FaultWarning
from irc.files import STANDARD_STREAM, is_standard_output, make_folders, write_files
from irc.tools.arrays import load_arguments, to_npz
from irc.tools.cluster import connect, print_note
from irc.tools.command import ending_at_ctrl_c, job_starter, spare_inputs
from irc.tools.comparison import describe_check
from irc.tools.findings import SIMULATORS
from irc.tools.models import cache_sources
from irc.tools.profile import describe_profile
from irc.tools.watching import watched
from irc.wording import counted

if TYPE_CHECKING:
    from irc.api.job import Job
    from irc.cluster.remote import RemoteCpu, RemoteKernel

_T = TypeVar("_T")

_BENCHMARK_SECONDS = 0.5
_MOST_VALUES_SHOWN = 8


def run_trial(flags: Namespace) -> None:
    if not flags.cluster:
        _run_trial(flags, None)
        return
    with closing(connect(flags)) as cluster:
        from irc.cluster.remote import RemoteCpu

        _run_trial(flags, RemoteCpu(cluster, print_note))


def _run_trial(flags: Namespace, remote: RemoteCpu | None) -> None:
    destination = (flags.output or STANDARD_STREAM) if flags.emit_schedule else None
    named = {"--outputs": flags.outputs, "--report": flags.report, "--emit-schedule": destination}
    spare_inputs(flags, filter(None, (*named.values(), flags.trace)))
    exports = {name: path for name in ("trace", "dump") if (path := getattr(flags, name))}
    named |= {f"--{name}": path for name, path in exports.items()}
    paths = {flag: path for flag, path in named.items() if path is not None}
    for first, second in combinations(paths, 2):
        if paths[first] == paths[second]:
            raise Error(f"{first} and {second} both name '{paths[first]}'")
    # A file that is sent to standard output has it to itself.
    is_taken = any(map(is_standard_output, paths.values()))
    say = partial(print, file=sys.stderr if is_taken else sys.stdout)

    start = job_starter(flags)
    kernel, arguments, job = _prepare(flags, start, remote)
    signature = kernel.signature
    files: dict[Path, str | bytes] = {}
    if destination is not None:
        files[destination] = str(kernel.schedule)
        if len(paths) == 1 and not (flags.check or flags.benchmark or flags.profile):
            write_files(files)
            return

    say(_describe_compile(kernel.report), flush=True)
    is_native = flags.target == "cpu" and remote is None
    with warnings.catch_warnings(), ending_at_ctrl_c() if is_native else nullcontext():
        warnings.simplefilter("error", FaultWarning)
        try:
            outputs = _apply(kernel, outputs_of, signature, arguments)
        except FaultWarning as fault:
            raise Error(str(fault)) from None
    report = dict(kernel.report)
    for name, array in outputs.items():
        say(f"{name}: {_describe_array(array)}", flush=True)
    if describe := SIMULATORS.get(flags.target):
        say(describe(report), flush=True)

    if flags.benchmark:
        report["benchmark"] = _apply(kernel, benchmark, arguments)
    if flags.profile and job:
        from irc.api.profile import profile

        report["profile"] = profile(job, arguments, _BENCHMARK_SECONDS)
        say(describe_profile(report["profile"]), flush=True)
    if flags.check:
        expected = outputs_of(build(start("reference")), signature, arguments)
        report["check"] = {name: compare(name, outputs[name], expected[name]) for name in outputs}
        say(describe_check(report["check"], outputs), flush=True)
    if flags.benchmark:
        say(describe_benchmark(report["benchmark"]), flush=True)

    if flags.outputs is not None:
        files[flags.outputs] = to_npz(outputs)
    if flags.report is not None:
        files[flags.report] = json.dumps(report, indent=2) + "\n"
    for name, path in exports.items():
        assert job is not None
        exported = job.exports[name](path)
        for taken in exported.keys() & files.keys():
            raise Error(f"--{name} writes '{taken}', which another flag names too")
        files |= exported
        if name == "dump":
            make_folders({path, *(file.parent for file in exported)})
    write_files(files)


def _prepare(
    flags: Namespace, start: Callable[[str], Job], remote: RemoteCpu | None
) -> tuple[Kernel | RemoteKernel, list[Array], Job | None]:
    """The kernel and its arguments, which are checked before the time goes into compiling.

    There is no job if the kernel comes from the cache.
    """
    is_watched = flags.remarks or flags.check_each or flags.profile
    options = flags.entry, flags.schedule, flags.threads, flags.numerics
    tuning = database_of(flags.tuning)
    cached = None
    is_cacheable = not (is_watched or remote or flags.input == STANDARD_STREAM)
    for source in cache_sources(flags) if is_cacheable else ():
        cached = cache_entry(source, flags.target, *options, tuning)
        if cached and (kernel := cached.load()):
            return kernel, _arguments(flags, kernel.signature), None
    schedule, job = schedule_of(flags.schedule), start(flags.target)
    arguments = _arguments(flags, job.signature)
    with watched(flags, job, arguments):
        if cached:
            return cached.build(job, schedule), arguments, job
        return (remote.build if remote else build)(job, schedule), arguments, job


def _apply(kernel: Kernel | RemoteKernel, function: Callable[..., _T], *arguments: object) -> _T:
    """`function(kernel, *arguments)`, on the machine that has the kernel."""
    if isinstance(kernel, Kernel):
        return function(kernel, *arguments)
    return kernel.apply(function, *arguments)


def _arguments(flags: Namespace, signature: Signature) -> list[Array]:
    if flags.inputs is None:
        return random_arguments(signature.arguments, flags.seed)
    return load_arguments(signature.arguments, flags.inputs)


def benchmark(kernel: Kernel, arguments: Sequence[Array]) -> dict[str, Any]:
    """Seconds a call and, where the work is known, its rate beside the machine's peak."""
    call = partial(kernel, *call_values(kernel.signature, arguments))
    seconds, flops = seconds_per_call(call, _BENCHMARK_SECONDS), kernel.report["flops"]
    peak = _peak_flops(kernel) if flops else None
    return {
        "seconds": seconds,
        "gflops": flops / seconds / 1e9 if flops else None,
        "peak_gflops": peak / 1e9 if peak else None,
    }


def describe_benchmark(figures: Mapping[str, Any]) -> str:
    parts = [f"{format_seconds(figures['seconds'])} a call"]
    if rate := figures["gflops"]:
        parts.append(f"{rate:.{1 if rate >= 1 else 3}f} GFLOP/s")
    if peak := figures["peak_gflops"]:
        parts.append(f"{rate / peak:.0%} of the measured peak of {peak:.1f} GFLOP/s")
    return f"speed: {', '.join(parts)}"


def _peak_flops(kernel: Kernel) -> float | None:
    """The peak in the kernel's widest float type. The CPU computes narrower floats in f32."""
    parameters = (*kernel.signature.arguments, *kernel.signature.results)
    floats = {parameter.dtype.name for parameter in parameters} & TOLERANCES.keys()
    if kernel.report["target"] != "cpu" or not floats:
        return None
    from irc.api.cpu import host_peak_flops

    dtype = np.dtype("float64" if "float64" in floats else "float32")
    return host_peak_flops(dtype, kernel.report["threads"])


def _describe_compile(report: Mapping[str, Any]) -> str:
    threads = report["threads"]
    machine = f" ({report['cpu']}, {counted(threads, 'thread')})" if report["cpu"] else ""
    machine = f" ({report.get('device', report['gpu'])})" if "gpu" in report else machine
    machine = f" ({report['trainium']})" if "trainium" in report else machine
    machine += f" at {report['worker']}" if "worker" in report else ""
    seconds = format_seconds(sum(report["compile_seconds"].values()))
    origin = ", from the cache" if report["cache"] == "hit" else ""
    return f"compiled {report['entry']!r} for {report['target']}{machine} in {seconds}{origin}"


def _describe_array(array: Array) -> str:
    kind = f"{array.dtype.name}[{', '.join(map(str, array.shape))}]"
    if array.size <= _MOST_VALUES_SHOWN:
        return f"{kind} = {', '.join(map(str, array.flat))}" if array.size else kind
    with np.errstate(all="ignore"):
        values = array.astype(np.float64) if array.dtype.name in TOLERANCES else array
        finite = values[np.isfinite(values)]
        parts = []
        if finite.size:
            parts += [f"min {finite.min():.6g}", f"mean {finite.mean():.6g}"]
            parts += [f"max {finite.max():.6g}"]
    if finite.size < array.size:
        parts.append(f"{array.size - finite.size} not finite")
    return f"{kind}, {', '.join(parts)}"
