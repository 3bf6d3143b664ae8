"""The work of `irc-run`: one call of a kernel, and what is measured and said about it."""

from __future__ import annotations

import json
import sys
from argparse import Namespace
from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from irc.api.compiler import compile
from irc.api.kernel import Kernel
from irc.dialects.elements import Array
from irc.errors import Error
from irc.files import is_standard_output, write_files
from irc.tools.arrays import call_values, load_arguments, outputs_of, random_arguments, to_npz
from irc.tools.command import source_at
from irc.tools.comparison import TOLERANCES, compare
from irc.tools.timing import format_seconds, seconds_per_call

_BENCHMARK_SECONDS = 0.5
_MOST_VALUES_SHOWN = 8


def run_trial(flags: Namespace) -> None:
    paths = [path for path in (flags.outputs, flags.report) if path is not None]
    if len(set(paths)) < len(paths):
        raise Error(f"--outputs and --report both name '{flags.report}'")
    # A file that is sent to standard output has it to itself.
    say = partial(print, file=sys.stderr if any(map(is_standard_output, paths)) else sys.stdout)

    source = source_at(flags.input)
    options = {"entry": flags.entry, "threads": flags.threads, "numerics": flags.numerics}
    kernel = compile(source, flags.target, **options)
    report, parameters = dict(kernel.report), kernel.signature.arguments
    say(_describe_compile(report), flush=True)

    if flags.inputs is None:
        arguments = random_arguments(parameters, flags.seed)
    else:
        arguments = load_arguments(parameters, flags.inputs)
    outputs = outputs_of(kernel, arguments)
    for name, array in outputs.items():
        say(f"{name}: {_describe_array(array)}", flush=True)

    if flags.benchmark:
        report["benchmark"] = benchmark(kernel, arguments)
    if flags.check:
        expected = outputs_of(compile(source, "reference", **options), arguments)
        report["check"] = {name: compare(name, outputs[name], expected[name]) for name in outputs}
        say(_describe_check(report["check"], outputs), flush=True)
    if flags.benchmark:
        say(describe_benchmark(report["benchmark"]), flush=True)

    files: dict[Path, str | bytes] = {}
    if flags.outputs is not None:
        files[flags.outputs] = to_npz(outputs)
    if flags.report is not None:
        files[flags.report] = json.dumps(report, indent=2) + "\n"
    write_files(files)


def benchmark(kernel: Kernel, arguments: Sequence[Array]) -> dict[str, Any]:
    """Seconds a call and, where the work is known, its rate beside the machine's peak."""
    call = partial(kernel, *call_values(kernel, arguments))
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
    machine = f" ({report['cpu']}, {threads} thread{'s' * (threads > 1)})" if report["cpu"] else ""
    seconds = format_seconds(sum(report["compile_seconds"].values()))
    return f"compiled {report['entry']!r} for {report['target']}{machine} in {seconds}"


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


def _describe_check(errors: Mapping[str, float], outputs: Mapping[str, Array]) -> str:
    lines = [
        f"check: {name} matches the reference "
        + (
            f"to {error:.2g} of its norm ({TOLERANCES[outputs[name].dtype.name]:g} is allowed)"
            if error
            else "exactly"
        )
        for name, error in errors.items()
    ]
    return "\n".join(lines) or "check: the function has no results, and writes no argument"
