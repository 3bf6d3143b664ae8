"""Shows irc's dialects and passes to `xdsl-opt`, through the `xdsl.universe` entry point.

Every start of `xdsl-opt` imports this module, so it names things and loads each on demand.
"""

from __future__ import annotations

from functools import partial

from xdsl.ir import Dialect
from xdsl.passes import ModulePass
from xdsl.universe import Universe

_DIALECTS = (
    "irc_tensor",
    "irc_layout",
    "irc_affine",
    "irc_vector",
    "irc_gpu",
    "irc_accel",
    "irc_vta",
    "irc_nki",
)
_PASSES = (
    *("import", "export", "apply-schedule", "cpu", "cpu-layouts", "cpu-loops"),
    *("fold-constants", "fuse", "fold-scales", "widen-accumulators", "pack"),
    *("lower-layouts", "lower-to-loops"),
    *("tile", "interchange", "fuse-loops", "vectorize", "parallelize", "unroll"),
    *("fuse-layers", "cpu-layers", "roll-buffers"),
    *("specialize-tails", "simplify", "lower-vectors"),
    *("outline-kernels", "virtual-threads", "cuda", "inline-pads", "gpu-loops", "guard-tails"),
    *("split-index-sets", "tensorize", "hoist-transfers", "allocate-scratchpads", "place-tokens"),
    *("vta", "vta-layers", "vta-loops", "lower-to-vta"),
    *("nki", "nki-legalize", "nki-loops", "lower-to-nki"),
    *("lower-to-launches", "avoid-bank-conflicts", "outline-launches"),
    *("drop-dead-results", "resolve-subscripts", "reduce-strength", "approximate"),
)


def _dialect(name: str) -> Dialect:
    from irc.syntax.registry import OWN_DIALECTS

    return next(dialect for dialect in OWN_DIALECTS if dialect.name == name)


def _pass(name: str) -> type[ModulePass]:
    from irc.passes.registry import PASSES

    return PASSES[name]


UNIVERSE = Universe(
    all_dialects={name: partial(_dialect, name) for name in _DIALECTS},
    all_passes={f"irc-{name}": partial(_pass, f"irc-{name}") for name in _PASSES},
)
