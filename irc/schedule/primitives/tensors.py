"""The steps on tensors: fusion, layouts, and other forms of a reduction."""

from __future__ import annotations

from collections.abc import Callable

from xdsl.ir import Operation

from irc.dialects.building import error_at
from irc.dialects.layout import LayoutOp
from irc.dialects.tensor import ComputeOp
from irc.limits import MAX_VECTOR_ELEMENTS
from irc.schedule.lookup import find_stage
from irc.transforms import epilogues, fusion, layouts
from irc.transforms.editing import function_of
from irc.transforms.narrowing import narrow_factors
from irc.transforms.scales import fold_scales
from irc.transforms.winograd import winograd

TensorStage = ComputeOp | LayoutOp


def _inline(stage: TensorStage, consumer: str | None = None) -> None:
    reader = None if consumer is None else _tensor_stage(stage, consumer)
    fusion.inline_into(stage, reader)


def _fuse(stage: TensorStage, epilogue: str) -> None:
    fusion.fuse_epilogue(stage, _tensor_stage(stage, epilogue))


def _compute_root(stage: TensorStage) -> None:
    fusion.keep(stage)


def _pack(stage: TensorStage, axis: str, size: int) -> None:
    layouts.pack_operands(_packable(stage, size), axis, size)


def _block(stage: TensorStage, axis: str, size: int) -> None:
    layouts.block_axis(_packable(stage, size), axis, size)


def _move_last(stage: TensorStage, axis: str) -> None:
    layouts.move_last(_with_axes(stage), axis)


def _fold_scales(stage: TensorStage) -> None:
    fold_scales(_with_axes(stage))


def _winograd(stage: TensorStage, size: int) -> None:
    winograd(_with_axes(stage), size)


def _narrow_factors(stage: TensorStage) -> None:
    narrow_factors(_with_axes(stage))


def _defer_init(stage: TensorStage) -> None:
    epilogues.defer_initial_values(_with_axes(stage))


def _hoist_operands(stage: TensorStage, axis: str) -> None:
    epilogues.hoist_operands(_with_axes(stage), axis)


def _split_bytes(stage: TensorStage) -> None:
    epilogues.split_bytes(_with_axes(stage))


def _tensor_stage(near: Operation, name: str) -> TensorStage:
    found: TensorStage = find_stage(function_of(near), name, ComputeOp, LayoutOp)  # type: ignore[assignment]
    return found


def _with_axes(stage: TensorStage) -> ComputeOp:
    if not isinstance(stage, ComputeOp):
        raise error_at(stage, f"'{stage.stage.data}' only changes a layout, and has no axes")
    return stage


def _packable(stage: TensorStage, size: int) -> ComputeOp:
    if size > MAX_VECTOR_ELEMENTS:
        raise error_at(stage, f"expected a size of at most {MAX_VECTOR_ELEMENTS}, got {size}")
    return _with_axes(stage)


ON_TENSORS: dict[str, Callable[..., None]] = {
    "inline": _inline,
    "fuse": _fuse,
    "compute_root": _compute_root,
    "pack": _pack,
    "block": _block,
    "move_last": _move_last,
    "fold_scales": _fold_scales,
    "winograd": _winograd,
    "narrow_factors": _narrow_factors,
    "defer_init": _defer_init,
    "hoist_operands": _hoist_operands,
    "split_bytes": _split_bytes,
}
