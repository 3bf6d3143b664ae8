"""Runs cases on a target. A wrong result, or a refusal that is not clear, is an assertion."""

import re
from warnings import catch_warnings

import irc
from irc.errors import FaultWarning
from support import onnx_nodes, upstream
from support.cases import check, packed

FAMILIES = {"Upstream MLIR": upstream.CASES, "ONNX": onnx_nodes.CASES}
TARGETS = {"cpu": 32, "cuda-sim": 64, "vta-sim": 32, "nki-sim": 1}
"""The cases in one compile. LLVM and g++ are slow to start, and Trainium refuses many."""

_INTERNAL = re.compile(r"cannot translate|irc_\w+\.|in NKI$|g\+\+|internal", re.M)
"""What a user did not write, and so cannot mend."""


def outcomes(cases, target):
    """For each case `yes`, `refused` or, if it left VTA idle, `host`."""
    size = TARGETS[target]
    packs = (cases[start : start + size] for start in range(0, len(cases), size))
    return [outcome for pack in packs for outcome in _outcomes(pack, target)]


def _outcomes(cases, target):
    try:
        kernel = irc.compile(packed(cases), target)
    except irc.Error as refusal:
        if len(cases) == 1:
            first = refusal.diagnostics[0]
            assert first.position and not _INTERNAL.search(first.message), f"{cases[0]}: {refusal}"
            assert "note: in NKI" not in str(refusal), f"{cases[0]}: {refusal}"
            return ["refused"]
        half = len(cases) // 2
        found = _outcomes(cases[:half], target) + _outcomes(cases[half:], target)
        assert "refused" in found, f"refused only together: {refusal}"
        return found
    with catch_warnings(action="error", category=FaultWarning):
        check(kernel, cases)
    if target != "vta-sim":
        return ["yes"] * len(cases)
    owners = {stage.partition("/")[0] for stage in kernel.report["on_vta"]}
    return ["yes" if str(case) in owners else "host" for case in cases]
