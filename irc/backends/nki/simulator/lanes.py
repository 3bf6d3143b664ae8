"""The instructions of the vector, scalar and GpSimd engines, which have a lane for a partition."""

from __future__ import annotations

from collections.abc import Sequence
from math import prod

import numpy as np

from irc.arrays import Array
from irc.backends.nki import costs
from irc.backends.nki.simulator import enums
from irc.backends.nki.simulator.core import Core, bits, floats, store
from irc.backends.nki.simulator.dtypes import BFLOAT16, FLOAT16, FLOAT32
from irc.backends.nki.simulator.operators import OPERATORS, Operator, activation_function, binary
from irc.backends.nki.simulator.storage import PSUM, SBUF
from irc.backends.nki.simulator.tensors import Tensor, integer
from irc.errors import Error
from irc.targets.trainium import Engine

Operand = Tensor | float
"""A constant, or a tile with one element in each partition."""

_UNKNOWN = enums.engine.unknown
_ON_SCALAR_ENGINE = (["multiply", "add"], ["multiply"], ["add"])


def chosen_engine(asked: object, *able: Engine) -> Engine:
    """The first that is able to, unless the kernel names another."""
    if asked is _UNKNOWN:
        return able[0]
    name = enums.member(enums.engine, asked).name
    for engine in able:
        if engine == name:
            return engine
    raise Error(f"this runs on the {' or '.join(able)} engine, not on the {name} engine")


def tensor_copy(
    core: Core, /, dst: Tensor, src: Tensor, engine: object = _UNKNOWN, name: str | None = None
) -> None:
    _alike(core, dst, src=src)
    scalar: list[Engine] = ["scalar"] if core.machine.generation > 2 else []
    unit = chosen_engine(engine, "vector", *scalar, "gpsimd")
    _issue(core, "tensor_copy", unit, _copy_cycles(core, unit, dst, src), dst, src)
    if core.arithmetic:
        store(dst, bits(src))


def tensor_tensor(
    core: Core,
    /,
    dst: Tensor,
    data1: Tensor,
    data2: Tensor,
    op: Operator,
    engine: object = _UNKNOWN,
    name: str | None = None,
) -> None:
    _alike(core, dst, data1=data1, data2=data2)
    _check_bits(binary("op", op), dst, data1, data2)
    exact = not op.bitwise and all(
        not tile.dtype.is_float and tile.dtype.itemsize == 4 and tile.buffer is SBUF
        for tile in (dst, data1, data2)
    )
    if op.name == "power":
        unit = chosen_engine(engine, "gpsimd")
    else:
        unit = (
            chosen_engine(engine, "gpsimd", "vector") if exact else chosen_engine(engine, "vector")
        )
    _issue(
        core, "tensor_tensor", unit, _pair_cycles(core, op, dst, data1, data2), dst, data1, data2
    )
    if not core.arithmetic:
        return
    if op.bitwise or (exact and unit == "gpsimd" and op.name != "power"):
        store(dst, op.function(bits(data1), bits(data2)).astype(dst.dtype.numpy))
    else:
        store(dst, op.function(floats(data1), floats(data2)))


def tensor_scalar(
    core: Core,
    /,
    dst: Tensor,
    data: Tensor,
    op0: Operator,
    operand0: Operand,
    reverse0: bool = False,
    op1: Operator | None = None,
    operand1: Operand | None = None,
    reverse1: bool = False,
    engine: object = _UNKNOWN,
    name: str | None = None,
) -> None:
    _alike(core, dst, data=data)
    steps = [(binary("op0", op0), operand0, reverse0)]
    if op1 is not None and operand1 is not None:
        steps.append((binary("op1", op1), operand1, reverse1))
    elif op1 is not None or operand1 is not None:
        raise Error("`op1` and `operand1` must be given together")
    for number, (op, operand, _) in enumerate(steps):
        if op.bitwise != op0.bitwise:
            raise Error(f"cannot mix the bitwise and the arithmetic in {op0} and {op}")
        _check_operand(core, f"operand{number}", operand, data, wide=not op.bitwise)
        _check_bits(op, dst, data, operand)
    names = [op.name for op, _, _ in steps]
    scalar: list[Engine] = ["scalar"] if names in _ON_SCALAR_ENGINE else []
    unit = chosen_engine(engine, "vector", *scalar)
    cycles = _copy_cycles(core, unit, dst, data)
    _issue(core, "tensor_scalar", unit, cycles, dst, data, operand0, operand1)
    if core.arithmetic:
        values = bits(data) if op0.bitwise else floats(data)
        for op, operand, reverse in steps:
            values = _apply(op, values, operand, reverse)
        store(dst, values.astype(dst.dtype.numpy) if op0.bitwise else values)


def scalar_tensor_tensor(
    core: Core,
    /,
    dst: Tensor,
    data: Tensor,
    op0: Operator,
    operand0: Operand,
    op1: Operator,
    operand1: Tensor,
    reverse0: bool = False,
    reverse1: bool = False,
    name: str | None = None,
) -> None:
    _alike(core, dst, data=data, operand1=operand1)
    _check_operand(core, "operand0", operand0, data, wide=False)
    if binary("op0", op0).bitwise or binary("op1", op1).bitwise:
        raise Error("scalar_tensor_tensor takes only arithmetic operators")
    cycles = _pair_cycles(core, op1, dst, data, operand1)
    _issue(core, "scalar_tensor_tensor", "vector", cycles, dst, data, operand1, operand0)
    if core.arithmetic:
        store(dst, _apply(op1, _apply(op0, floats(data), operand0, reverse0), operand1, reverse1))


def tensor_reduce(
    core: Core,
    /,
    dst: Tensor,
    op: Operator,
    data: Tensor,
    axis: int | Sequence[int],
    negate: bool = False,
    keepdims: bool = False,
    name: str | None = None,
) -> None:
    core.tile("dst", dst)
    kept = core.tile("data", data).shape[: first_reduced(data, axis)]
    if not binary("op", op).reduces:
        raise Error(f"cannot reduce with {op}")
    if negate and op.bitwise:
        raise Error(f"cannot negate the result of {op}")
    _check_bits(op, dst, data)
    if (dst.shape[0], dst.size) != (kept[0], prod(kept)):
        raise Error(f"the result is {kept[0]}x{prod(kept[1:])}, but `dst` is {dst}")
    paired = dst.dtype is data.dtype is BFLOAT16 and op.name in ("add", "maximum")
    _issue(core, "tensor_reduce", "vector", 0.5 if paired else 1, dst, data)
    if core.arithmetic:
        values = (bits(data) if op.bitwise else floats(data)).reshape(prod(kept), -1)
        result = getattr(np, op.name).reduce(values, axis=1)
        result = result.astype(dst.dtype.numpy if op.bitwise else np.float32)
        store(dst, -result if negate else result)


def first_reduced(data: Tensor, axis: int | Sequence[int]) -> int:
    given = axis if isinstance(axis, tuple | list) else [axis]
    axes = [integer(each, "an axis") for each in given]
    if not axes or axes[0] < 1 or axes != list(range(axes[0], data.ndim)):
        raise Error(f"can reduce only the last free axes of {data}, not {tuple(axes)}")
    return axes[0]


def activation(
    core: Core,
    /,
    dst: Tensor,
    op: Operator,
    data: Tensor,
    bias: Operand | None = None,
    scale: Operand = 1.0,
    reduce_op: Operator | None = None,
    reduce_res: Tensor | None = None,
    reduce_cmd: object = enums.reduce_cmd.idle,
    name: str | None = None,
) -> None:
    _alike(core, dst, data=data)
    activation_function(op)
    _check_operand(core, "scale", scale, data, wide=True)
    if bias is not None:
        _check_operand(core, "bias", bias, data, wide=False)
        if core.machine.generation < 3 and not isinstance(bias, Tensor):
            raise Error(f"`bias` must be a tile on {core.machine.name}, not a constant")
        if core.machine.generation < 3 and op.name == "reciprocal":
            raise Error(f"{op} takes no `bias` on {core.machine.name}")
    command = enums.member(enums.reduce_cmd, reduce_cmd).name
    resets, adds = command.startswith("reset"), command.endswith("reduce")
    if reduce_op is not OPERATORS["add"] and (adds or reduce_op is not None):
        raise Error(f"`reduce_op` must be nl.add, not {reduce_op!r}")
    if resets:
        core.sums = np.zeros((data.shape[0], 1), np.float32)
    if (adds or reduce_res is not None) and len(core.sums) < data.shape[0]:
        raise Error("the scalar engine's running sums are undefined until they are reset")

    _issue(core, "activation", "scalar", 1, dst, data, scale, bias)
    if core.arithmetic:
        values = _apply(OPERATORS["multiply"], floats(data), scale)
        if bias is not None:
            values = _apply(OPERATORS["add"], values, bias)
        _check_domain(core, op, values)
        values = op.function(values).astype(np.float32, copy=False)
        if adds:
            core.sums[: len(values)] += values.sum(axis=1, keepdims=True)
        store(dst, values)
    if reduce_res is not None:
        _check_operand(core, "reduce_res", core.tile("reduce_res", reduce_res), data, wide=False)
        _issue(core, "activation", "scalar", 1, reduce_res)
        if core.arithmetic:
            store(reduce_res, core.sums[: data.shape[0]])


def reciprocal(core: Core, /, dst: Tensor, data: Tensor, name: str | None = None) -> None:
    _alike(core, dst, data=data)
    _issue(core, "reciprocal", "vector", 8, dst, data)
    if core.arithmetic:
        store(dst, np.reciprocal(floats(data)))


def memset(
    core: Core, /, dst: Tensor, value: float, engine: object = _UNKNOWN, name: str | None = None
) -> None:
    dtype = core.tile("dst", dst).dtype
    if not isinstance(value, int | float if dtype.is_float else int):
        raise Error(f"cannot fill a tile of {dtype} with {value!r}")
    _issue(core, "memset", chosen_engine(engine, "vector", "gpsimd"), 1, dst)
    filling = np.array(value, np.float32 if dtype.is_float else dtype.numpy)
    if core.arithmetic:
        store(dst, np.broadcast_to(filling, dst.shape))


def _alike(core: Core, dst: Tensor, **inputs: Tensor) -> None:
    """The tiles have as many partitions, and as many elements in each. Nothing is broadcast."""
    core.tile("dst", dst)
    for role, tile in inputs.items():
        if core.tile(role, tile).shape[0] != dst.shape[0] or tile.size != dst.size:
            raise Error(f"`{role}` is {tile}, which does not match `dst`, {dst}")
    if len(inputs) == 2 and all(tile.buffer is PSUM for tile in inputs.values()):
        raise Error("`{}` and `{}` cannot both be in PSUM".format(*inputs))


def _check_operand(core: Core, role: str, operand: Operand, data: Tensor, wide: bool) -> None:
    if isinstance(operand, int | float):
        return
    if core.tile(role, operand).shape[0] != data.shape[0] or operand.size != data.shape[0]:
        raise Error(f"`{role}` must be {data.shape[0]}x1, but is {operand}")
    if wide and operand.dtype is not FLOAT32:
        raise Error(f"`{role}` must be float32, not {operand.dtype}")


def _check_bits(op: Operator, *operands: Operand) -> None:
    for operand in operands if op.bitwise else ():
        if operand.dtype.is_float if isinstance(operand, Tensor) else isinstance(operand, float):
            raise Error(f"{op} takes only integers, not {operand!r}")


def _check_domain(core: Core, op: Operator, values: Array) -> None:
    if op.domain is not None:
        low, high = op.domain
        values = np.abs(values) if op.name == "reciprocal" else values
        if (outside := values[(values < low) | (values > high)]).size:
            core.faults.setdefault(
                core.caller().f_lineno,
                f"{op} got {outside[0]:g}, but is valid only from {low:.3g} to {high:.3g}",
            )


def _apply(op: Operator, values: Array, operand: Operand, reverse: bool = False) -> Array:
    if isinstance(operand, Tensor):
        other = bits(operand) if op.bitwise else floats(operand)
    else:
        other = np.array([operand]).astype(values.dtype)
    result = op.function(other, values) if reverse else op.function(values, other)
    return result.astype(values.dtype, copy=False)


def _copy_cycles(core: Core, unit: Engine, dst: Tensor, src: Tensor) -> float:
    """For each element. From Trn2 on, the vector engine has fast modes for 16-bit floats."""
    if unit != "vector" or not _in_fast_mode(core, dst, src):
        return 1
    strided = dst.layout.step != 1 or src.layout.step != 1
    return (0.25, 0.5, 1, 1)[strided + (dst.buffer is PSUM) + (src.buffer is PSUM)]


def _pair_cycles(core: Core, op: Operator, dst: Tensor, left: Tensor, right: Tensor) -> float:
    """For each element of an instruction that streams two inputs."""
    if left.buffer is PSUM or right.buffer is PSUM or _in_fast_mode(core, dst, left, right):
        return 1
    packed = all(tile.dtype is BFLOAT16 and tile.layout.step == 1 for tile in (dst, left, right))
    return 1 if packed and op.name in ("add", "subtract", "multiply") else 2


def _in_fast_mode(core: Core, *tiles: Tensor) -> bool:
    return core.machine.generation > 2 and all(tile.dtype in (FLOAT16, BFLOAT16) for tile in tiles)


def _issue(
    core: Core, name: str, unit: Engine, cycles: float, dst: Tensor, *inputs: Operand | None
) -> None:
    """Records an instruction that takes `cycles` for each element of its longest operand."""
    reads = [operand for operand in inputs if isinstance(operand, Tensor)]
    elements, slow = 0, False
    for tile in (dst, *reads):
        if unit == "gpsimd" and tile.buffer is PSUM:
            raise Error("the GpSimd engine cannot reach PSUM")
        layout = tile.layout
        elements = max(elements, layout.size)
        slow = slow or layout.step * tile.dtype.itemsize > costs.WIDEST_FAST_STRIDE
    time = costs.stream_nanoseconds(core.machine, unit, elements, 2 * cycles if slow else cycles)
    core.issue(name, unit, time, (dst,), reads)
