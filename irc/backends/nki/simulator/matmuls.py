"""The instructions of the tensor engine."""

from __future__ import annotations

import numpy as np

from irc.backends.nki import costs
from irc.backends.nki.simulator import enums
from irc.backends.nki.simulator.core import Core, bits, floats, store
from irc.backends.nki.simulator.dtypes import FLOAT32
from irc.backends.nki.simulator.lanes import chosen_engine
from irc.backends.nki.simulator.storage import PSUM, SBUF
from irc.backends.nki.simulator.tensors import Tensor
from irc.errors import Error
from irc.wording import counted


def nc_matmul(
    core: Core,
    /,
    dst: Tensor,
    stationary: Tensor,
    moving: Tensor,
    is_stationary_onezero: bool = False,
    is_moving_onezero: bool = False,
    is_transpose: bool = False,
    accumulate: bool | None = None,
    tile_position: tuple[int, ...] = (),
    tile_size: tuple[int, ...] = (),
    perf_mode: object = enums.matmul_perf_mode.none,
    name: str | None = None,
) -> None:
    machine = core.machine
    mode = enums.member(enums.matmul_perf_mode, perf_mode)
    if is_transpose or tile_position or tile_size or mode is not enums.matmul_perf_mode.none:
        raise Error("nki-sim lacks the tensor engine's transpose, tiling and double-row modes")
    rows = core.tile("stationary", stationary, SBUF).layout.size
    columns = core.tile("moving", moving, SBUF).layout.size
    _check_types(core.tile("dst", dst, PSUM), stationary, moving)
    if stationary.shape[0] != moving.shape[0]:
        raise Error(
            f"`stationary` has {counted(stationary.shape[0], 'partition')}, "
            f"but `moving` {moving.shape[0]}"
        )
    if rows > machine.max_stationary:
        raise Error(f"`stationary` has {rows} columns, past the limit of {machine.max_stationary}")
    if len(stationary.layout.axes) > 1:
        raise Error("the free axes of `stationary` must merge into one")
    if columns > machine.max_moving:
        raise Error(f"`moving` has {columns} columns, past the limit of {machine.max_moving}")
    _check_result(core, dst, rows, columns)
    adds = _accumulates(dst, accumulate)

    time = costs.matmul_nanoseconds(machine, rows, columns, wide=moving.dtype is FLOAT32)
    core.issue("nc_matmul", "tensor", time, (dst,), (stationary, moving), sums=True)
    if core.arithmetic:
        product = floats(stationary).T @ floats(moving)
        if adds:
            product += floats(dst)
        store(dst, product)


def nc_transpose(
    core: Core,
    /,
    dst: Tensor,
    data: Tensor,
    engine: object = enums.engine.unknown,
    name: str | None = None,
) -> None:
    machine = core.machine
    memories = core.tile("data", data).buffer, core.tile("dst", dst).buffer
    partitions, elements = data.shape[0], data.layout.size
    if dst.dtype is not data.dtype:
        raise Error(f"a transpose cannot cast {data.dtype} to {dst.dtype}")
    if memories == (SBUF, PSUM):
        unit = chosen_engine(engine, "tensor", "vector")
    elif engine is enums.engine.tensor:
        raise Error("the tensor engine transposes only from SBUF to PSUM")
    else:
        unit = chosen_engine(engine, "vector")
    limit = machine.max_stationary if unit == "tensor" else machine.max_vector_transpose
    if max(partitions, elements) > limit:
        advice = "" if unit == "tensor" else "; the tensor engine goes further, from SBUF to PSUM"
        raise Error(
            f"a transpose of {partitions}x{elements} is past "
            f"the {unit} engine's limit of {limit}x{limit}{advice}"
        )
    _check_result(core, dst, elements, partitions, in_one_bank=unit == "tensor")

    if unit == "tensor":
        time = costs.transpose_nanoseconds(machine, partitions, elements)
    else:
        time = costs.stream_nanoseconds(machine, unit, elements)
    core.issue("nc_transpose", unit, time, (dst,), (data,))
    if not core.arithmetic:
        return
    if unit == "tensor" and machine.generation < 3:  # A real product, which spreads NaN.
        store(dst, floats(data).T @ np.eye(partitions, dtype=np.float32))
    else:
        store(dst, bits(data).T)


def _check_types(dst: Tensor, stationary: Tensor, moving: Tensor) -> None:
    left, right = stationary.dtype, moving.dtype
    if not (left.is_float and right.is_float):
        raise Error(f"the tensor engine has no integer matmul, but got {left} and {right}")
    if (left is FLOAT32) != (right is FLOAT32):
        raise Error(f"a matmul pairs float32 only with float32, but got {left} and {right}")
    if dst.dtype is not FLOAT32:
        raise Error(f"`dst` of a matmul must be float32, not {dst.dtype}")


def _check_result(
    core: Core, dst: Tensor, rows: int, columns: int, in_one_bank: bool = True
) -> None:
    layout = dst.layout
    if (dst.shape[0], layout.size) != (rows, columns):
        raise Error(f"the result is {rows}x{columns}, but `dst` is {dst}")
    start, bank = dst.offset % dst.storage.row, core.machine.psum_bank_bytes // dst.dtype.itemsize
    if in_one_bank and (start + layout.low) // bank != (start + layout.high) // bank:
        raise Error(f"`dst` must lie within one bank of PSUM, which holds {bank} {dst.dtype}")


def _accumulates(dst: Tensor, accumulate: bool | None) -> bool:
    """Whether a matmul adds to `dst`, which it may only where a matmul has opened the group."""
    storage = dst.storage
    if accumulate not in (None, False, True):
        raise Error(f"`accumulate` must be True, False or None, not {accumulate!r}")
    if accumulate is not None and not accumulate:
        return False
    if storage.summed.holds(dst):
        return True
    if storage.summed.meets(dst):
        raise Error("a matmul has written only a part of the PSUM that this one adds to")
    if storage.defined.meets(dst):
        raise Error(
            "adding to PSUM that another instruction wrote is undefined; "
            "start the group with accumulate=False"
        )
    if accumulate:
        raise Error("the first matmul of an accumulation group must have accumulate=False")
    return False
