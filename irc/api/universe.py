"""Shows irc's dialects and passes to `xdsl-opt`, through the `xdsl.universe` entry point.

Every start of `xdsl-opt` imports this module, so it names things and loads each on demand.
"""

from __future__ import annotations

from functools import partial

from xdsl.ir import Dialect
from xdsl.universe import Universe

from irc.passes.registry import PASSES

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


def _dialect(name: str) -> Dialect:
    from irc.syntax.registry import OWN_DIALECTS

    return next(dialect for dialect in OWN_DIALECTS if dialect.name == name)


UNIVERSE = Universe(
    all_dialects={name: partial(_dialect, name) for name in _DIALECTS},
    all_passes={name: partial(PASSES.__getitem__, name) for name in PASSES},
)
