"""Trainium as the passes on `irc_accel` see it: its scratchpads, routes and intrinsics."""

from __future__ import annotations

from irc.targets.accelerator import Accelerator, Intrinsic, Port, Route, Scratchpad
from irc.targets.trainium import Trainium

SBUF, PSUM = "sbuf", "psum"
_SBUF_ALIGNMENT = 32

OPERATORS = {
    "addf": "add",
    "subf": "subtract",
    "mulf": "multiply",
    "maximumf": "maximum",
    "minimumf": "minimum",
}
"""NKI's names for the scalar ops that the vector engine has. It computes in f32, so none is on
integers."""
ACTIVATIONS = {name: name for name in ("exp", "log", "tanh", "erf", "sqrt", "rsqrt")} | {
    "absf": "abs"
}


def accelerator_of(core: Trainium) -> Accelerator:
    across = range(1, core.partitions + 1)
    products = (
        Intrinsic(
            "matmul",
            "tensor",
            f"out += mulf({a}, {b})",
            {"out": Port((PSUM,), "m*"), "a": Port((SBUF,), "k*m*"), "b": Port((SBUF,), "k*")},
            {"m": range(1, core.max_stationary + 1), "k": across},
            most_repeats=core.max_moving,
            repeated=("out", "b"),
        )
        for a, b in (("a", "b"), ("extf(a)", "extf(b)"))
    )
    transpose = Intrinsic(
        "transpose",
        "tensor",
        "out = a",
        {"out": Port((PSUM,), "p*q*"), "a": Port((SBUF,), "q*p*")},
        {"p": across, "q": across},
        most_repeats=1,
    )
    tile = Port((SBUF, PSUM), "p*")
    ports = {"out": Port((SBUF,), "p*"), "a": tile, "b": tile}
    forms = [("memset", "vector", "out = #"), ("accumulate", "vector", "out @= a")]
    forms += [("copy", "vector", f"out = {a}") for a in ("a", "extf(a)", "truncf(a)")]
    forms += [("reciprocal", "vector", "out = divf(#, a)"), ("negate", "vector", "out = negf(a)")]
    forms += [(name, "scalar", f"out = {name}(a)") for name in ACTIVATIONS]
    forms += [
        (name, "vector", f"out = {name}({operands})")
        for name in OPERATORS
        for operands in ("a, b", "a, #", "#, a")
    ]
    return Accelerator(
        core.name.capitalize(),
        {
            SBUF: Scratchpad(core.sbuf_bytes, _SBUF_ALIGNMENT, core.partitions),
            PSUM: Scratchpad(
                core.psum_banks * core.psum_bank_bytes, core.psum_bank_bytes, core.partitions
            ),
        },
        (Route(None, SBUF, "dma"), Route(SBUF, None, "dma")),
        (
            *products,
            transpose,
            Intrinsic("clear", "tensor", "out = #", {"out": Port((PSUM,), "p*")}, {"p": across}),
            *(Intrinsic(*form, ports, {"p": across}) for form in forms),
        ),
        temporaries=SBUF,
        has_host=False,
    )
