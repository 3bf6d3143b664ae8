"""Times irc on a GPU beside cuBLAS and cuDNN, through PyTorch with TF32 off."""

from __future__ import annotations

import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Callable
from functools import partial
from importlib.util import find_spec
from statistics import median
from time import perf_counter
from typing import Any

from rich import box
from rich.console import Console
from rich.table import Table

import irc
from bench.networks import Network
from bench.suites import GPU
from irc.api.timing import format_seconds
from irc.backends.cuda.runtime import open_device
from irc.errors import Error, suggestion
from irc.tools.command import run_command

_CALLS, _TURNS = 10, 5
_TOLERANCE = 1e-4
"""Of the largest result. cuDNN may choose Winograd or an FFT, which are not exact to f32."""
_COPY_BYTES = 1 << 28
_CYCLES_A_SECOND = 3e9
"""More than any GPU's clock."""


def _parser() -> ArgumentParser:
    parser = ArgumentParser("python -m bench.gpu", description=__doc__)
    parser.add_argument(
        "suites", metavar="SUITE", nargs="*", help=f"any of {', '.join(GPU)} (default: all)"
    )
    parser.add_argument(
        "--only", metavar="TEXT", default="", help="workloads with this in the name"
    )
    return parser


def seconds_on_gpu(call: Callable[[], object]) -> float:
    """The median of a few turns, between CUDA events.

    The GPU spins while a turn is being queued, so that Python's time is not in it.
    """
    import torch

    def turn(delay: float) -> tuple[float, float]:
        start, end = (torch.cuda.Event(enable_timing=True) for _ in range(2))
        torch.cuda._sleep(int(delay * _CYCLES_A_SECOND))
        began = perf_counter()
        start.record()
        for _ in range(_CALLS):
            call()
        end.record()
        queueing = perf_counter() - began
        end.synchronize()
        return start.elapsed_time(end) / 1e3 / _CALLS, queueing

    _, queueing = turn(0)
    return median(turn(2 * queueing)[0] for _ in range(_TURNS))


def copy_bandwidth(device: str) -> float:
    """The bytes that a copy within the device reads and writes in a second."""
    import torch

    source, target = (torch.zeros(_COPY_BYTES // 4, device=device) for _ in range(2))
    return 2 * _COPY_BYTES / seconds_on_gpu(lambda: target.copy_(source))


def row_of(suite: str, name: str, device: str, bandwidth: float) -> list[str]:
    """Checks both results, and then times both."""
    import torch

    from bench.torch_peer import peer_of

    workload = GPU[suite][name]()
    source: Any
    if isinstance(workload, Network):
        from onnx import load_from_string

        source = load_from_string(workload.model)
    else:
        source = workload.mlir
    kernel = irc.compile(source, target="cuda")
    inputs = [torch.tensor(array, device=device) for array in workload.inputs]
    calls: dict[str, Callable[[], Any]]
    calls = {"irc": partial(kernel, *inputs), "PyTorch": peer_of(workload, device)}
    results = {contender: call().cpu().numpy() for contender, call in calls.items()}
    expected = results["PyTorch"] if isinstance(workload, Network) else workload.expected
    for contender, result in results.items():
        if result.shape != expected.shape:
            raise Error(f"{contender}'s result has the shape {result.shape}")
        if not (error := abs(result - expected).max() / abs(expected).max()) <= _TOLERANCE:
            raise Error(f"{contender}'s result is off by {error:.2g} of the largest value")

    ours, theirs = map(seconds_on_gpu, calls.values())
    if suite == "memory":
        moved = results["irc"].nbytes + sum(array.nbytes for array in workload.inputs)
        rate = f"{moved / ours / bandwidth:.2f}"
    else:
        rate = f"{(kernel.report['flops'] or 0) / ours / 1e12:.2f}"
    return [name, format_seconds(ours), rate, format_seconds(theirs), f"{theirs / ours:.2f}"]


def _bench(flags: Namespace) -> None:
    for suite in flags.suites:
        if suite not in GPU:
            raise Error(f"unknown suite '{suite}'{suggestion(suite, GPU)}")
    chosen = {s: [name for name in GPU[s] if flags.only in name] for s in flags.suites or GPU}
    if not any(chosen.values()):
        raise Error(f"no workload has '{flags.only}' in its name")
    gpu = open_device()
    if missing := [name for name in ("onnx", "torch") if find_spec(name) is None]:
        raise Error(f"{', '.join(missing)} not found; `make bench-gpu` installs what is needed")
    import torch

    torch.backends.cuda.matmul.allow_tf32 = torch.backends.cudnn.allow_tf32 = False
    torch.backends.cudnn.benchmark = True
    console, device, failures = Console(highlight=False), f"cuda:{gpu.ordinal}", []
    bandwidth = copy_bandwidth(device)
    console.print(f"{gpu.name}, PyTorch {torch.__version__}, f32 with TF32 off")
    console.print(f"a copy moves {bandwidth / 1e9:.0f} GB/s; ratio = PyTorch's time / irc's time")
    for suite in filter(chosen.get, chosen):
        rate = "of the copy" if suite == "memory" else "TFLOP/s"
        table = Table(suite, "irc", rate, "PyTorch", "ratio", box=box.SIMPLE)
        for name in chosen[suite]:
            try:
                table.add_row(*row_of(suite, name, device, bandwidth))
            except Error as error:
                failures += [Error(f"{name} failed, and is left out of the results"), error]
        console.print(table)
    if failures:
        raise Error.of_all(failures)


if __name__ == "__main__":
    sys.exit(run_command(_parser(), _bench))
