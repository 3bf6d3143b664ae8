"""What running layers depth first gains: a network beside itself without that one pass."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial

from bench.measure import best_turns, difference_of
from bench.networks import Network
from irc.api.compiler import compile
from irc.api.modules import module_of
from irc.passes.cpu import CpuLayersPass, cpu_passes
from irc.passes.manager import run_passes
from irc.targets.cpu import cpu_target

FUSED, UNFUSED = "fused", "unfused"


@dataclass(frozen=True)
class Fusion:
    seconds: Mapping[str, float]
    workspace_bytes: Mapping[str, int]


def fusion_of(network: Network, threads: int, rounds: int) -> Fusion:
    from onnx import load_from_string

    model = load_from_string(network.model)
    module, passes = module_of(model), cpu_passes(cpu_target(), threads)
    run_passes(module, [each for each in passes if not isinstance(each, CpuLayersPass)])
    kernels = {FUSED: compile(model, threads=threads), UNFUSED: compile(module, threads=threads)}
    calls = {name: partial(kernel, *network.inputs) for name, kernel in kernels.items()}
    difference_of(FUSED, calls[FUSED](), calls[UNFUSED](), UNFUSED)
    sizes = {name: kernel.report["workspace_bytes"] for name, kernel in kernels.items()}
    return Fusion(best_turns(calls, rounds), sizes)
