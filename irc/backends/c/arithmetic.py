"""Types, constants and the scalar ops in C. No op is undefined for any operands."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace
from math import isinf, isnan
from string import Template
from textwrap import indent
from typing import ClassVar

import numpy as np
from xdsl.dialects.builtin import bf16, f16, f32, f64, i1, i8, i16, i32, i64
from xdsl.ir import Attribute

from irc.arrays import Array
from irc.backends.c.expressions import (
    FALSE,
    TRUE,
    Expression,
    binary,
    call,
    cast,
    choice,
    integer,
    simple,
    unary,
)
from irc.backends.c.helpers import HELPERS
from irc.dialects.elements import INDEX, dtype_of, is_float

INCLUDES = "#include <math.h>\n#include <stdbool.h>\n#include <string.h>\n"

_UNSIGNED = {8: "unsigned char", 16: "unsigned short", 32: "unsigned", 64: "unsigned long long"}
_INTEGERS = {16: i16, 32: i32, 64: i64}
_FLOAT_OPERATORS = {"addf": "+", "subf": "-", "mulf": "*", "divf": "/"}
_BIT_OPERATORS = {"andi": "&", "ori": "|", "xori": "^"}
_LOGICAL_OPERATORS = {"andi": "&&", "ori": "||", "xori": "!="}
_RELATIONS = {"eq": "==", "ne": "!=", "lt": "<", "le": "<=", "gt": ">", "ge": ">="}
_OPPOSITES = {"ugt": "ole", "uge": "olt", "ult": "oge", "ule": "ogt", "ueq": "one", "uno": "ord"}
_LIBRARY_NAMES = {"absf": "fabs", "remf": "fmod", "powf": "pow", "roundeven": "rint"}


class Arithmetic:
    """`helpers` gathers the definitions that the expressions call, for a whole file.

    An integer expression has the right value, though perhaps another type than its element's.
    f16 and bf16 are computed as floats, and rounded after each op.
    """

    TYPES: ClassVar[Mapping[Attribute, str]] = {
        f16: "_Float16",
        bf16: "unsigned short",
        f32: "float",
        f64: "double",
        i1: "bool",
        i8: "signed char",
        i16: "short",
        i32: "int",
        i64: "long long",
        INDEX: "long long",
    }
    QUALIFIERS: ClassVar = "static inline"

    def __init__(self, helpers: dict[str, str], is_strict: bool) -> None:
        self.helpers, self.is_strict = helpers, is_strict

    def type(self, element: Attribute) -> str:
        return self.TYPES[element]

    def stored_type(self, element: Attribute) -> str:
        """In memory, an i1 is a byte that is zero or not."""
        return _UNSIGNED[8] if element == i1 else self.type(element)

    def constant(self, number: Array, element: Attribute) -> Expression:
        if element == i1:
            return TRUE if number else FALSE
        if not is_float(element):
            return integer(int(number))
        if isnan(float(number)):
            bits = np.asarray(number).view(f"i{number.itemsize}")
            value = self.apply("bitcast", [integer(int(bits))], [_twin(element)], element)
        elif element in (f16, bf16):
            value = self.narrow(self.constant(number.astype(np.float32), f32), f32, element)
        elif isinf(number):
            value = self.helper("infinity", element)
            value = unary("-", value, value.type) if number < 0 else value
        else:
            value = simple(str(number[()]) + _suffix(element), self.type(element))
        return replace(value, is_simple=True)

    def apply(
        self,
        name: str,
        arguments: Sequence[Expression],
        elements: Sequence[Attribute],
        result: Attribute,
        predicate: str | None = None,
    ) -> Expression:
        """The op called `name`, without its dialect, on arguments of the types `elements`."""
        a, source = arguments[0], elements[0]
        match name:
            case "select":
                return choice(*arguments)
            case "bitcast":
                return a if source == result else self.helper(name, source, a, result=result)
            case "extsi" | "index_cast" if _bits(source) < _bits(result):
                return _signed(a, source)
            case "extsi" | "trunci" | "index_cast":
                return self._wrap(_signed(a, source), result)
            case "extui":
                return cast(self.type(result), _unsigned(a, source))
            case "sitofp" | "uitofp":
                exact = _signed(a, source) if name == "sitofp" else _unsigned(a, source)
                wide = result if result in (f32, f64) else f64 if _bits(source) > 16 else f32
                return self.narrow(cast(self.type(wide), exact), wide, result)
            case "cmpi":
                assert predicate is not None
                see = {"s": _signed, "u": _unsigned}.get(predicate[0], lambda x, _: x)
                return binary(_RELATIONS[predicate[-2:]], see(a, source), see(arguments[1], source))
        if source == i1:
            return self._on_bits(name, arguments)
        if not is_float(source):
            return self._on_integers(name, source, arguments)
        wide = f64 if source == f64 else f32
        floats = [self.widen(x, element) for x, element in zip(arguments, elements, strict=True)]
        match name:
            case "cmpf":
                assert predicate is not None
                return self._compare(predicate, wide, *floats)
            case "fptosi" | "fptoui" if result == i1:
                relation, bound = ("<=", -1) if name == "fptosi" else (">=", 1)
                return binary(relation, floats[0], integer(bound))
            case "fptosi" | "fptoui":
                return self.helper(name, wide, floats[0], result=result)
            case "extf" | "truncf":
                return self.narrow(floats[0], wide, result)
            case "fpowi":
                exact_operands = floats[0], _signed(arguments[1], elements[1])
                power = call("pow", "double", *(cast("double", x) for x in exact_operands))
                return self.narrow(power, f64, result)
        return self.narrow(self.on_floats(name, wide, floats), wide, result)

    def widen(self, a: Expression, element: Attribute) -> Expression:
        """An f16 or a bf16 as a float. Anything else stays."""
        if element == bf16:
            return self.helper("extf", bf16, a)
        return cast("float", a) if element == f16 else a

    def narrow(self, a: Expression, wide: Attribute, element: Attribute) -> Expression:
        """A float or a double as the nearest `element`."""
        return self.helper("truncf", bf16, a) if element == bf16 else cast(self.type(element), a)

    def on_floats(self, name: str, element: Attribute, xs: Sequence[Expression]) -> Expression:
        """An op on floats or doubles."""
        type = self.type(element)
        if name in HELPERS and (name != "mulf" or self.is_strict):
            return self.helper(name, element, *xs)
        if name in _FLOAT_OPERATORS:
            return binary(_FLOAT_OPERATORS[name], xs[0], xs[1], type)
        if name == "negf":
            return unary("-", xs[0], type)
        if name == "rsqrt":
            return binary("/", integer(1), self.on_floats("sqrt", element, xs), type)
        return call(_LIBRARY_NAMES.get(name, name) + _suffix(element), type, *xs)

    def helper(
        self, name: str, element: Attribute, *arguments: Expression, result: Attribute | None = None
    ) -> Expression:
        """A call of one of `HELPERS`. Only a conversion has a `result`."""
        types = [i64 if each == INDEX else each for each in (element, result) if each is not None]
        symbol, fields = "_".join([name, *map(str, types)]), self._fields(types[0], types[-1])
        parameters, body, returned = HELPERS[name]
        if symbol not in self.helpers:
            body = indent(self.helper_body(name, types[0], body), "  ", lambda x: x[0] != "#")
            text = f"{self.QUALIFIERS} {returned} {symbol}({parameters}) {{\n{body}\n}}\n"
            self.helpers[symbol] = Template(text).substitute(fields)
        return call(symbol, Template(returned).substitute(fields), *arguments)

    def helper_body(self, name: str, element: Attribute, portable: str) -> str:
        return portable

    def _fields(self, element: Attribute, result: Attribute) -> dict[str, object]:
        bits, half = _bits(element), 1 << _bits(result) - 1
        return {
            "T": self.type(element),
            "U": _UNSIGNED[bits],
            "W": _UNSIGNED[max(bits, 32)],
            "BITS": bits,
            "INFINITY": "0x7ff0000000000000" if element == f64 else "0x7f800000",
            "R": self.type(result),
            "RU": _UNSIGNED[_bits(result)],
            "HALF": f"{half}.0{_suffix(element)}",
            "MAX": integer(half - 1),
        }

    def _compare(self, predicate: str, element: Attribute, *xs: Expression) -> Expression:
        if predicate in ("true", "false"):
            return TRUE if predicate == "true" else FALSE
        if predicate in _OPPOSITES:
            return unary("!", self._compare(_OPPOSITES[predicate], element, *xs), "bool")
        if predicate in ("one", "ord"):
            return self.helper("differ" if predicate == "one" else "ordered", element, *xs)
        return binary(_RELATIONS[predicate[1:]], xs[0], xs[1])

    def _on_integers(self, name: str, element: Attribute, xs: Sequence[Expression]) -> Expression:
        if name in _BIT_OPERATORS:
            return binary(_BIT_OPERATORS[name], xs[0], xs[1])
        return self.helper(name, element, *xs)

    def _on_bits(self, name: str, xs: Sequence[Expression]) -> Expression:
        """An i1 is computed as an i8, which is -1 for true where the op is signed."""
        if name in _LOGICAL_OPERATORS:
            return binary(_LOGICAL_OPERATORS[name], xs[0], xs[1])
        if name in ("ctlz", "cttz"):
            return unary("!", xs[0], "bool")
        seen = [_signed(x, i1) for x in xs] if name.endswith("si") else xs
        return self._wrap(self.helper(name, i8, *seen), i1)

    def _wrap(self, a: Expression, element: Attribute) -> Expression:
        return cast(self.type(element), binary("&", a, integer(1)) if element == i1 else a)


def _bits(element: Attribute) -> int:
    return 8 * dtype_of(element).itemsize


def _twin(element: Attribute) -> Attribute:
    return _INTEGERS[_bits(element)]


def _suffix(element: Attribute) -> str:
    return "f" if element == f32 else ""


def _signed(a: Expression, element: Attribute) -> Expression:
    return unary("-", cast("int", a), "int") if element == i1 else a


def _unsigned(a: Expression, element: Attribute) -> Expression:
    return cast("int" if element == i1 else _UNSIGNED[_bits(element)], a)
