"""What a compiled function takes and gives, as its callers see it."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Literal

import numpy as np

# A kernel that is loaded from disk has a signature and no IR, so xDSL is imported on demand.
if TYPE_CHECKING:
    from xdsl.dialects.func import FuncOp
    from xdsl.ir import Attribute


@dataclass(frozen=True)
class Parameter:
    name: str
    kind: Literal["tensor", "memref", "scalar"]
    dtype: np.dtype[Any]
    shape: tuple[int | None, ...]
    """None stands for a `?`."""
    written: bool = False
    """Whether the function changes this argument in place."""
    label: str | None = None
    """What the model that it comes from calls it."""

    def title(self, quote: Callable[[str], str] = repr) -> str:
        """Its name for a reader, as in `arg0 ('ids')`."""
        return f"{self.name} ({quote(self.label)})" if self.label else self.name

    @property
    def is_dynamic(self) -> bool:
        return None in self.shape

    @property
    def static_shape(self) -> tuple[int, ...]:
        """The shape, for a target that refuses every `?`."""
        assert not self.is_dynamic
        return tuple(size or 0 for size in self.shape)


@dataclass(frozen=True)
class Signature:
    name: str
    arguments: tuple[Parameter, ...]
    results: tuple[Parameter, ...]


def signature_of(function: FuncOp) -> Signature:
    """Arguments are called `arg0`, `arg1` and so on, and results `out0`, `out1`."""
    from irc.analysis.buffers import written_roots
    from irc.dialects.labels import label_at

    written = written_roots(function)
    arguments = enumerate(function.body.block.args)
    results = enumerate(function.function_type.outputs)
    return Signature(
        function.sym_name.data,
        tuple(
            _parameter(f"arg{n}", label_at(function.arg_attrs, n), value.type, value in written)
            for n, value in arguments
        ),
        tuple(_parameter(f"out{n}", label_at(function.res_attrs, n), type) for n, type in results),
    )


def _parameter(name: str, label: str | None, type: Attribute, written: bool = False) -> Parameter:
    from xdsl.dialects.builtin import DYNAMIC_INDEX, MemRefType, TensorType

    from irc.dialects.elements import dtype_of, shape_of

    shape = tuple(None if size == DYNAMIC_INDEX else size for size in shape_of(type))
    if isinstance(type, MemRefType):
        return Parameter(name, "memref", dtype_of(type), shape, written, label)
    kind: Literal["tensor", "scalar"] = "tensor" if isinstance(type, TensorType) else "scalar"
    return Parameter(name, kind, dtype_of(type), shape, label=label)
