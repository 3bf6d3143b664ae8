"""Writes one function of f32 tensors in upstream MLIR, as a framework's exporter would."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from irc.dialects.elements import Array

ZERO, MINUS_INFINITY = "0.0", "0xFF800000"
_ALIGNMENT = (4).to_bytes(4, "little")


@dataclass(frozen=True)
class Tensor:
    name: str
    shape: tuple[int, ...]

    @property
    def type(self) -> str:
        return f"tensor<{''.join(f'{size}x' for size in self.shape)}f32>"


class Function:
    def __init__(self, *arguments: Array) -> None:
        self.arguments = [Tensor(f"%arg{n}", array.shape) for n, array in enumerate(arguments)]
        self._lines: list[str] = []
        self._blobs: list[str] = []

    def constant(self, array: Array) -> Tensor:
        key, data = f"weights{len(self._blobs)}", _ALIGNMENT + array.astype("<f4").tobytes()
        self._blobs.append(f'{key}: "0x{data.hex().upper()}"')
        return self._define(array.shape, f"arith.constant dense_resource<{key}> :")

    def empty(self, shape: Sequence[int]) -> Tensor:
        return self._define(shape, "tensor.empty() :")

    def filled(self, shape: Sequence[int], value: str = ZERO) -> Tensor:
        scalar, outs = self._scalar(value), _operands([self.empty(shape)])
        return self._define(shape, f"linalg.fill ins({scalar} : f32) outs({outs}) ->")

    def padded(self, source: Tensor, margins: Sequence[int], value: str = ZERO) -> Tensor:
        if not any(margins):
            return source
        shape = [size + 2 * margin for size, margin in zip(source.shape, margins, strict=True)]
        indices = ", ".join(f"%i{n}: index" for n in range(len(shape)))
        region = f"{{ ^bb0({indices}): tensor.yield {self._scalar(value)} : f32 }}"
        head = f"tensor.pad {source.name} low{list(margins)} high{list(margins)}"
        return self._define(shape, f"{head} {region} : {source.type} to")

    def named(self, op: str, inputs: Sequence[Tensor], start: Tensor, **windows: int) -> Tensor:
        """`windows` are the strides and dilations of an op on images."""
        entries = ", ".join(f"{key} = dense<{n}> : vector<2xi64>" for key, n in windows.items())
        head = f"linalg.{op} {{{entries}}}" if windows else f"linalg.{op}"
        operands = f"ins({_operands(inputs)}) outs({_operands([start])})"
        return self._define(start.shape, f"{head} {operands} ->")

    def generic(
        self, spec: str, inputs: Sequence[Tensor], start: Tensor, *body: str, loops: str = ""
    ) -> Tensor:
        """`spec` is like an einsum's, with `0` for a broadcast dimension.

        `body` makes `%y` from the elements `%x0`, `%x1` and so on, and `%out`.
        """
        *sources, result = spec.replace("->", ",").split(",")
        loops = loops or result
        maps = ", ".join(
            f"affine_map<({', '.join(loops)}) -> ({', '.join(subscripts)})>"
            for subscripts in (*sources, result)
        )
        kinds = ", ".join('"parallel"' if loop in result else '"reduction"' for loop in loops)
        head = f"linalg.generic {{indexing_maps = [{maps}], iterator_types = [{kinds}]}}"
        operands = f"ins({_operands(inputs)}) outs({_operands([start])})"
        elements = "".join(f"%x{n}: f32, " for n in range(len(inputs)))
        statements = "".join(f"\n    {line} : f32" for line in (*body, "linalg.yield %y"))
        region = f"{{\n  ^bb0({elements}%out: f32):{statements}\n  }}"
        return self._define(start.shape, f"{head} {operands} {region} ->")

    def transposed(self, source: Tensor) -> Tensor:
        start = self.empty(source.shape[::-1])
        result = Tensor(self._next_name(), start.shape)
        operands = f"ins({_operands([source])}) outs({_operands([start])})"
        self._lines.append(f"{result.name} = linalg.transpose {operands} permutation = [1, 0]")
        return result

    def returning(self, result: Tensor) -> str:
        """The whole file."""
        arguments = ", ".join(f"{tensor.name}: {tensor.type}" for tensor in self.arguments)
        body = "".join(f"  {line}\n" for line in (*self._lines, f"return {_operands([result])}"))
        text = f"func.func @main({arguments}) -> {result.type} {{\n{body}}}\n"
        if self._blobs:
            blobs = ",\n      ".join(self._blobs)
            text += "{-#\n  dialect_resources: {\n    builtin: {\n"
            text += f"      {blobs}\n    }}\n  }}\n#-}}\n"
        return text

    def _scalar(self, value: str) -> str:
        name = self._next_name()
        self._lines.append(f"{name} = arith.constant {value} : f32")
        return name

    def _define(self, shape: Sequence[int], text_before_type: str) -> Tensor:
        tensor = Tensor(self._next_name(), tuple(shape))
        self._lines.append(f"{tensor.name} = {text_before_type} {tensor.type}")
        return tensor

    def _next_name(self) -> str:
        return f"%{len(self._lines)}"


def _operands(tensors: Sequence[Tensor]) -> str:
    return f"{', '.join(t.name for t in tensors)} : {', '.join(t.type for t in tensors)}"
