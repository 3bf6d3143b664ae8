"""The modules `nki`, `nki.language` and `nki.isa`, as a kernel's file imports them."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from types import ModuleType
from typing import Any, NoReturn

from irc.backends.nki.simulator import dma, enums, lanes, matmuls
from irc.backends.nki.simulator.core import Core
from irc.backends.nki.simulator.dtypes import BOOL, DTYPES, DType
from irc.backends.nki.simulator.operators import OPERATORS
from irc.backends.nki.simulator.storage import SBUF, Memory
from irc.backends.nki.simulator.tensors import NkiTensor, Tensor, sizes
from irc.errors import Error, suggestion
from irc.targets.trainium import ENGINES, Trainium

_INSTRUCTIONS: tuple[Callable[..., None], ...] = (
    dma.dma_copy,
    matmuls.nc_matmul,
    matmuls.nc_transpose,
    lanes.tensor_copy,
    lanes.tensor_tensor,
    lanes.tensor_scalar,
    lanes.scalar_tensor_tensor,
    lanes.tensor_reduce,
    lanes.activation,
    lanes.reciprocal,
    lanes.memset,
)
ISA_CONSTANTS = enums.ENUMS | {
    f"{name}_engine": enums.engine[name] for name in (*ENGINES, "unknown")
}


@dataclass(frozen=True)
class Kernel:
    """What `nki.jit` makes of a function."""

    function: Callable[..., Any]
    tensor: type[Tensor]
    """The kind of tensor that its generation of the API has."""

    def __call__(self, *arguments: Any, **keywords: Any) -> Any:
        return self.function(*arguments, **keywords)


def module(name: str, /, **members: object) -> ModuleType:
    def missing(member: str) -> NoReturn:
        if member.startswith("__"):
            raise AttributeError(member)
        if member in ("divide", "mod", "fmod"):
            raise Error(f"no engine has `{member}`; multiply by a reciprocal")
        raise Error(f"{name} has no `{member}` in nki-sim{suggestion(member, members)}")

    made = ModuleType(name)
    vars(made).update(members, __getattr__=missing)
    return made


def jit(tensor: type[Tensor], /, fn: Callable[..., Any] | None = None, **_: object) -> object:
    return partial(jit, tensor) if fn is None else Kernel(fn, tensor)


def language_constants(machine: Trainium) -> dict[str, object]:
    """What `nki.language` has in both generations of the API."""
    bank = machine.psum_bank_bytes // 4
    tile_size = module(
        "nl.tile_size",
        pmax=machine.partitions,
        gemm_stationary_fmax=machine.max_stationary,
        gemm_moving_fmax=machine.max_moving,
        psum_fmax=bank,
        psum_bank_fmax=bank,
        psum_bank_fmax_bytes=machine.psum_bank_bytes,
        psum_num_banks=machine.psum_banks,
        sbuf_fmax=machine.sbuf_bytes // 4,
        sbuf_fmax_bytes=machine.sbuf_bytes,
        total_available_sbuf_size=machine.sbuf_bytes,
    )
    return {
        **{name: dtype for name, dtype in DTYPES.items() if dtype is not BOOL},
        **Memory.__members__,
        **OPERATORS,
        "bool_": BOOL,
        "tile_size": tile_size,
        "ds": lambda start, size: slice(start, start + size),
        "static_range": _range,
        "program_id": lambda axis=0: 0,
        "num_programs": lambda axes=0: 1,
    }


def current_modules(core: Core) -> ModuleType:
    language = module(
        "nki.language",
        **language_constants(core.machine),
        **{function.__name__: partial(function, core) for function in (ndarray, zeros)},
        affine_range=_range,
        sequential_range=_range,
    )
    instructions = {function.__name__: partial(function, core) for function in _INSTRUCTIONS}
    isa = module("nki.isa", **ISA_CONSTANTS, **instructions)
    return module("nki", jit=partial(jit, NkiTensor), language=language, isa=isa)


def ndarray(
    core: Core,
    /,
    shape: object,
    dtype: object,
    buffer: object = SBUF,
    name: str = "",
    address: object = None,
) -> NkiTensor:
    if address is not None:
        raise Error("nki-sim places every tile itself, and takes no `address`")
    if not isinstance(dtype, DType):
        raise Error(f"expected a type such as nl.float32, got {dtype!r}")
    return core.allocate(NkiTensor, sizes(shape), dtype, memory(buffer))


def zeros(
    core: Core, /, shape: object, dtype: object, buffer: object = SBUF, name: str = ""
) -> NkiTensor:
    tile = ndarray(core, shape, dtype, buffer)
    lanes.memset(core, tile, 0)
    return tile


def memory(buffer: object) -> Memory:
    if not isinstance(buffer, Memory):
        raise Error(f"expected a buffer such as nl.sbuf, got {buffer!r}")
    return buffer


def _range(start: int, stop: int | None = None, step: int = 1) -> range:
    return range(0, start, step) if stop is None else range(start, stop, step)
