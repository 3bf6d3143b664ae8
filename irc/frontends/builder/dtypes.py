"""Element types under their NumPy names, and the op that each operation is on each of them."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import DTypeLike
from xdsl.dialects.builtin import f32, i1, i64
from xdsl.ir import Attribute

from irc.dialects.elements import ELEMENT_TYPES, INDEX, dtype_of, is_float
from irc.frontends.builder.caller import mistake

Number = bool | int | float | np.bool_ | np.integer[Any] | np.floating[Any]

_NAMES = ELEMENT_TYPES | {INDEX: "index"}
_TYPES = {name: type for type, name in _NAMES.items()}


class Meaning(NamedTuple):
    """An op's name, and a comparison's predicate, for each kind of type that has the operation."""

    floats: str | None = None
    integers: str | None = None
    booleans: str | None = None
    advice: str = "convert it with astype"

    def on(self, type: Attribute) -> str | None:
        return self.floats if is_float(type) else self.booleans if type == i1 else self.integers


REMAINDER = "remainder"
"""Python's `%`, which has the divisor's sign. `arith` has no such op."""

_ON_FLOATS = ("ceil", "cos", "erf", "exp", "floor", "log", "rsqrt", "sin", "sqrt", "tanh")
OPERATIONS = {
    "add": Meaning("arith.addf", "arith.addi"),
    "subtract": Meaning("arith.subf", "arith.subi"),
    "multiply": Meaning("arith.mulf", "arith.muli"),
    "divide": Meaning("arith.divf", advice="use //, or convert it with astype"),
    "floor_divide": Meaning(None, "arith.floordivsi", advice="use floor(a / b)"),
    "remainder": Meaning(None, REMAINDER, advice="use a - floor(a / b) * b"),
    "power": Meaning("math.powf"),
    "negative": Meaning("arith.negf", "arith.subi"),
    "absolute": Meaning("math.absf", "math.absi"),
    "maximum": Meaning("arith.maximumf", "arith.maxsi", "arith.ori"),
    "minimum": Meaning("arith.minimumf", "arith.minsi", "arith.andi"),
    "and": Meaning(None, "arith.andi", "arith.andi", "put comparisons in parentheses"),
    "or": Meaning(None, "arith.ori", "arith.ori", "put comparisons in parentheses"),
    "xor": Meaning(None, "arith.xori", "arith.xori"),
    "invert": Meaning(None, "arith.xori", "arith.xori"),
    "left_shift": Meaning(None, "arith.shli"),
    "right_shift": Meaning(None, "arith.shrsi"),
    "equal": Meaning("arith.cmpf oeq", "arith.cmpi eq", "arith.cmpi eq"),
    "not_equal": Meaning("arith.cmpf une", "arith.cmpi ne", "arith.cmpi ne"),
    "less": Meaning("arith.cmpf olt", "arith.cmpi slt"),
    "less_equal": Meaning("arith.cmpf ole", "arith.cmpi sle"),
    "greater": Meaning("arith.cmpf ogt", "arith.cmpi sgt"),
    "greater_equal": Meaning("arith.cmpf oge", "arith.cmpi sge"),
    "rint": Meaning("math.roundeven"),
    **{name: Meaning(f"math.{name}") for name in _ON_FLOATS},
}


def type_named(dtype: DTypeLike) -> Attribute:
    try:
        name = dtype if isinstance(dtype, str) and dtype in _TYPES else np.dtype(dtype).name
    except (TypeError, ValueError, SyntaxError):
        name = repr(dtype)
    if dtype is None or name not in _TYPES:
        raise mistake(f"expected one of the types {', '.join(_TYPES)}; got {dtype and name}")
    return _TYPES[name]


def name_of(type: Attribute) -> str:
    return _NAMES[type]


def is_number(value: object) -> bool:
    return isinstance(value, int | float | np.bool_ | np.integer | np.floating)


def default_type(*numbers: object) -> Attribute:
    """The type of Python numbers that meet no typed operand."""
    if all(isinstance(number, bool | np.bool_) for number in numbers):
        return i1
    return f32 if any(isinstance(number, float | np.floating) for number in numbers) else INDEX


def limits_of(type: Attribute) -> tuple[float, float]:
    if is_float(type):
        return -np.inf, np.inf
    return (0, 1) if type == i1 else (np.iinfo(dtype_of(type)).min, np.iinfo(dtype_of(type)).max)


def fitted(number: Any, type: Attribute) -> float:
    """`number` as a value of `type`. Only rounding to a float may change it."""
    low, high = limits_of(type)
    if is_float(type) and (not isinstance(number, int) or number.bit_length() < 1024):
        with np.errstate(over="ignore"):
            return float(np.array(float(number)).astype(dtype_of(type)))
    if is_float(type) or isinstance(number, float | np.floating) or not low <= int(number) <= high:
        raise mistake(f"{number} is not a value of type {name_of(type)}")
    return int(number)


def conversions(source: Attribute, target: Attribute) -> list[tuple[str, Attribute]]:
    """The ops that convert to a type other than bool, each with the type that it gives."""
    if source == target:
        return []
    if INDEX in (source, target):
        if {source, target} == {INDEX, i64}:
            return [("arith.index_cast", target)]
        return conversions(source, i64) + conversions(i64, target)
    if source == i1:
        return [("arith.uitofp" if is_float(target) else "arith.extui", target)]
    if is_float(source) != is_float(target):
        return [("arith.sitofp" if is_float(target) else "arith.fptosi", target)]
    growth = dtype_of(target).itemsize - dtype_of(source).itemsize
    if not growth:  # Between float16 and bfloat16.
        return conversions(source, f32) + conversions(f32, target)
    wider, narrower = ("extf", "truncf") if is_float(source) else ("extsi", "trunci")
    return [(f"arith.{wider if growth > 0 else narrower}", target)]
