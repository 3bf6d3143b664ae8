"""Where CUDA's types and scalar ops differ from C's."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import ClassVar

from xdsl.dialects.builtin import bf16, f16, f32, f64, i32, i64
from xdsl.ir import Attribute

from irc.backends.c.arithmetic import Arithmetic
from irc.backends.c.expressions import Expression, call

HEADERS = {"__half": "cuda_fp16.h", "__nv_bfloat16": "cuda_bf16.h"}
"""The header of each type that has one. Both are slow to read, so they are included on demand."""

_HALVES: dict[Attribute, str] = {f16: "half", bf16: "bfloat16"}
_NEVER_FUSED = ("addf", "subf", "mulf")


def _keeping_nan(instruction: str) -> tuple[int, str]:
    assembly = f'asm("{instruction}.NaN.f32 %0, %1, %2;" : "=f"(c) : "f"(a), "f"(b));'
    return 800, f"float c;\n{assembly}\nreturn c;"


_INSTRUCTIONS: dict[tuple[str, Attribute], tuple[int, str]] = {
    ("maximumf", f32): _keeping_nan("max"),
    ("minimumf", f32): _keeping_nan("min"),
    ("maxnumf", f32): (0, "return fmaxf(a, b);"),
    ("minnumf", f32): (0, "return fminf(a, b);"),
    ("ctpop", i32): (0, "return __popc(a);"),
    ("ctpop", i64): (0, "return __popcll(a);"),
    ("ctlz", i32): (0, "return __clz(a);"),
    ("ctlz", i64): (0, "return __clzll(a);"),
    ("cttz", i32): (0, "return __clz(__brev(a));"),
    ("cttz", i64): (0, "return __clzll(__brevll(a));"),
}
"""Shorter bodies for some helpers, each with the first architecture that it is right for."""


class HostArithmetic(Arithmetic):
    TYPES: ClassVar[Mapping[Attribute, str]] = {
        **Arithmetic.TYPES,
        f16: "__half",
        bf16: "__nv_bfloat16",
    }
    QUALIFIERS: ClassVar = "__host__ __device__ __forceinline__"

    def widen(self, a: Expression, element: Attribute) -> Expression:
        return call(f"__{_HALVES[element]}2float", "float", a) if element in _HALVES else a

    def narrow(self, a: Expression, wide: Attribute, element: Attribute) -> Expression:
        if element not in _HALVES:
            return super().narrow(a, wide, element)
        return call(f"__{self.type(wide)}2{_HALVES[element]}", self.type(element), a)

    def helper_body(self, name: str, element: Attribute, portable: str) -> str:
        if (name, element) not in _INSTRUCTIONS:
            return portable
        first, body = _INSTRUCTIONS[name, element]
        test = f"#if __CUDA_ARCH__ >= {first}" if first else "#ifdef __CUDA_ARCH__"
        return f"{test}\n{body}\n#else\n{portable}\n#endif"


class DeviceArithmetic(HostArithmetic):
    def on_floats(self, name: str, element: Attribute, xs: Sequence[Expression]) -> Expression:
        if self.is_strict and name in _NEVER_FUSED:
            return call(f"__{'d' if element == f64 else 'f'}{name[:3]}_rn", self.type(element), *xs)
        if not self.is_strict and name == "rsqrt" and element == f32:
            return call("rsqrtf", "float", *xs)
        return super().on_floats(name, element, xs)
