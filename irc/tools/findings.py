"""What `irc-run` says of a call on a simulator."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

_COUNTS = ("races", "divergent_barriers", "out_of_bounds", "bank_conflicts")


def _describe_cuda(report: Mapping[str, Any]) -> str:
    """A line for each kernel, however often it ran, then the counts and their first instances."""
    lines = []
    for kernel in report["kernels"]:
        launches = [each for each in report["launches"] if each["name"] == kernel["name"]]
        grid, block = ("x".join(map(str, kernel[key])) for key in ("grid", "block"))
        conflicts = sum(each["bank_conflicts"] for each in launches)
        lines.append(
            f"{kernel['name']}: launches {len(launches)}, grid {grid}, block {block}, "
            f"shared bytes {kernel['shared_bytes']}, bank conflicts {conflicts}"
        )
    counts = ", ".join(f"{key.replace('_', ' ')} {report[key]}" for key in _COUNTS)
    return "\n".join([*lines, f"findings: {counts}", *report["messages"]])


def _describe_vta(report: Mapping[str, Any]) -> str:
    """Where each stage ran, then the counters and the model's figures for all launches together."""
    lines = [f"on VTA: {', '.join(report['on_vta']) or 'no stage'}"]
    for reason in dict.fromkeys(each["reason"] for each in report["on_host"]):
        stages = ", ".join(each["stage"] for each in report["on_host"] if each["reason"] == reason)
        lines.append(f"on the CPU: {stages}" + (f": {reason}" if reason else ""))
    moved = (f"{key.split('_')[0]} {report[key]}" for key in report if key.endswith("_nbytes"))
    shares = (f"{name} {share:.1%}" for name, share in report["utilisation"].items())
    return "\n".join(
        [
            *lines,
            f"bytes: {', '.join(moved)}",
            f"steps: gemm {report['gemm_counter']}, alu {report['alu_counter']}",
            f"modelled: {report['cycles']} cycles; busy: {', '.join(shares)}",
        ]
    )


def _describe_nki(report: Mapping[str, Any]) -> str:
    shares = (f"{name} {share:.1%}" for name, share in report["utilisation"].items())
    return "\n".join(
        [
            f"DMA: count {report['dma_count']}, bytes {report['dma_bytes']}",
            f"peak in a partition: SBUF bytes {report['peak_sbuf_bytes']}, "
            f"PSUM banks {report['peak_psum_banks']}",
            f"modelled: {report['microseconds']:.1f} us, bound by {report['bound']}",
            f"busy: {', '.join(shares)}",
        ]
    )


SIMULATORS = {"cuda-sim": _describe_cuda, "vta-sim": _describe_vta, "nki-sim": _describe_nki}
