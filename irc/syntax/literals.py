"""Strings, numbers and dense elements, to and from text, bit for bit.

Each reader raises ValueError with a message for the user.
"""

from __future__ import annotations

import re
import struct
from collections.abc import Sequence
from math import copysign, inf, isfinite, isnan, prod
from typing import Any

import numpy as np
from xdsl.dialects import builtin
from xdsl.dialects.builtin import FloatAttr, FloatData, IndexType, IntegerType, Signedness, i1
from xdsl.ir import Attribute

from irc.limits import MAX_NESTING
from irc.wording import counted

_FRACTION_BITS: dict[Attribute, int] = {
    builtin.f16: 10,
    builtin.bf16: 7,
    builtin.f32: 23,
    builtin.f64: 52,
}
_ESCAPES = {"n": "\n", "t": "\t", '"': '"', "\\": "\\"}
_BARE_NAME = re.compile(r"[A-Za-z_][A-Za-z0-9_$.]*")
_INTEGER = re.compile(r"-?(0x[0-9a-fA-F]{1,64}|[0-9]{1,64})")
_DECIMAL = re.compile(r"-?[0-9]+\.[0-9]*([eE][-+]?[0-9]+)?")
_LONGEST_LIST = 100


# Strings


def string_of(literal: str) -> str:
    def unescape(found: re.Match[str]) -> str:
        if found[1]:
            return bytes.fromhex(found[1].replace("\\", "")).decode(errors="surrogateescape")
        if found[2] not in _ESCAPES:
            raise ValueError(f"unknown escape '{found[0]}' in a string")
        return _ESCAPES[found[2]]

    return re.sub(r"((?:\\[0-9a-fA-F]{2})+)|\\(.)", unescape, literal[1:-1])


def string_text(string: str) -> str:
    def escape(found: re.Match[str]) -> str:
        is_byte = "\udc80" <= found[0] <= "\udcff"
        data = found[0].encode(errors="surrogateescape" if is_byte else "surrogatepass")
        return "\\\\" if found[0] == "\\" else "".join(f"\\{byte:02X}" for byte in data)

    return '"' + re.sub(r"[^ !#-\[\]-~]", escape, string) + '"'


def name_text(name: str) -> str:
    """A symbol or a key, which is quoted unless it is an identifier."""
    return name if _BARE_NAME.fullmatch(name) else string_text(name)


# Numbers


def is_number_type(type: Attribute) -> bool:
    """Whether irc holds constants of `type` as numbers. It keeps the others as text."""
    if isinstance(type, IntegerType):
        return 0 < type.bitwidth <= 64
    return isinstance(type, IndexType) or type in _FRACTION_BITS


def integer_of(text: str, type: Attribute) -> int:
    if text in ("true", "false") and type == i1:
        return int(text == "true")
    if not _INTEGER.fullmatch(text):
        raise ValueError(f"expected an integer of type {type}, found '{text[:40]}'")
    value = int(text, 16 if "x" in text else 10)
    low, high = type.value_range() if isinstance(type, IntegerType) else (-(1 << 63), 1 << 63)
    if not low <= value < high:
        raise ValueError(f"{text} is out of range for {type}")
    return value


def number_of(text: str, type: Any) -> Attribute:
    if type not in _FRACTION_BITS:
        return builtin.IntegerAttr(integer_of(text, type), type)
    # FloatAttr's constructor rounds, which would lose a NaN's payload.
    return FloatAttr.new([FloatData(_float_of_bits(_bits_of_text(text, type), type)), type])


def number_text(value: Any, type: Any) -> str:
    if type not in _FRACTION_BITS:
        return str(bool(value)).lower() if type == i1 else str(value)
    bits = _bits_of_float(value, type)
    if not isfinite(value):
        return f"0x{bits:0{type.bitwidth // 4}X}"
    rounded = (float(f"{value:.{digits}e}") for digits in range(17))
    text = repr(next(short for short in rounded if _bits_of_float(short, type) == bits))
    return text if "." in text else text.replace("e", ".0e")


def _bits_of_text(text: str, type: Any) -> int:
    """An element's bits, as an unsigned integer."""
    if type not in _FRACTION_BITS:
        value = integer_of(text, type)
        return value & 1 if type == i1 else int(value % (1 << 8 * type.compile_time_size))
    if _DECIMAL.fullmatch(text):
        return _bits_of_float(float(text), type)
    if not text.startswith("0x"):
        hint = f"; write '{text}.0'" if _INTEGER.fullmatch(text) and "x" not in text else ""
        raise ValueError(f"expected a number of type {type}, found '{text[:40]}'{hint}")
    if not _INTEGER.fullmatch(text) or int(text, 16) >> type.bitwidth:
        raise ValueError(f"{text[:40]} is not the {type.bitwidth} bits of an {type}")
    return int(text, 16)


def _infinity(type: Any) -> int:
    return int((1 << type.bitwidth - 1) - (1 << _FRACTION_BITS[type]))


def _bits_of_float(value: float, type: Any) -> int:
    if isnan(value):
        double, fraction = int.from_bytes(struct.pack("<d", value), "little"), _FRACTION_BITS[type]
        payload = double % (1 << 52) >> 52 - fraction or 1 << fraction - 1
        return int(double >> 63 << type.bitwidth - 1 | _infinity(type) | payload)
    try:
        return int.from_bytes(type.pack((value,)), "little")
    except OverflowError:
        return _bits_of_float(copysign(inf, value), type)


def _float_of_bits(bits: int, type: Any) -> float:
    sign, magnitude = divmod(bits, 1 << type.bitwidth - 1)
    if magnitude <= _infinity(type):
        return float(type.unpack(bits.to_bytes(type.compile_time_size, "little"), 1)[0])
    payload = magnitude - _infinity(type) << 52 - _FRACTION_BITS[type]
    double = sign << 63 | _infinity(builtin.f64) | payload
    return float(struct.unpack("<d", double.to_bytes(8, "little"))[0])


# Dense elements


def packed(texts: Sequence[str], type: Any) -> bytes:
    size = type.compile_time_size
    return b"".join(_bits_of_text(text, type).to_bytes(size, "little") for text in texts)


def unpacked(data: bytes, type: Any) -> list[str]:
    size, is_float = type.compile_time_size, type in _FRACTION_BITS
    unsigned = isinstance(type, IntegerType) and type.signedness.data == Signedness.UNSIGNED
    signed = not (is_float or unsigned)
    starts = range(0, len(data), size)
    values = (int.from_bytes(data[at : at + size], "little", signed=signed) for at in starts)
    return [number_text(_float_of_bits(v, type) if is_float else v, type) for v in values]


def dense_of(text: str, shape: Sequence[int], type: Any) -> bytes:
    """The data of `dense<text>`. A splat has one element's bytes, and an i1 takes a byte."""
    count, text = prod(shape), text.strip()
    if text.startswith('"'):
        return _hex_elements(text, count, type)
    words = re.findall(r"[\[\],]|[^\s\[\],]+", re.sub(r"//.*|(?<=-)\s+", "", text))
    if not words and count:
        raise ValueError(f"expected {counted(count, 'element')}, found none")
    elements = [word for word in words if word not in "[],"]
    is_list = len(words) > 1 or len(elements) != len(words)
    if is_list and (found := _shape_of_list(words)) != list(shape):
        raise ValueError(f"expected elements of shape {list(shape)}, found {found}")
    return packed(elements, type)


def dense_text(data: bytes, shape: Sequence[int], type: Any) -> str:
    size = type.compile_time_size
    if data == data[:size] * (len(data) // size):
        return "".join(unpacked(data[:size], type))
    # MLIR packs narrow integers in its own way, so only whole bytes are written in hexadecimal.
    if len(data) > _LONGEST_LIST * size and _fills_bytes(type):
        return f'"0x{data.hex().upper()}"'
    rows = unpacked(data, type)
    for length in reversed(shape):
        rows = [f"[{', '.join(rows[at : at + length])}]" for at in range(0, len(rows), length)]
    return rows[0]


def _fills_bytes(type: Any) -> bool:
    return not isinstance(type, IntegerType) or type.bitwidth == 8 * type.compile_time_size


def _hex_elements(literal: str, count: int, type: Any) -> bytes:
    try:
        if not (literal.startswith('"0x') and literal.endswith('"')):
            raise ValueError
        data = bytes.fromhex(literal[3:-1])
    except ValueError:
        raise ValueError("expected a string of '0x' and pairs of hexadecimal digits") from None
    if type == i1:
        if data in (b"\x00", b"\xff"):
            return bytes([data[0] & 1])
        if len(data) != (count + 7) // 8:
            raise ValueError(f"expected {(count + 7) // 8} bytes of packed bits, found {len(data)}")
        return np.unpackbits(
            np.frombuffer(data, np.uint8), count=count, bitorder="little"
        ).tobytes()
    size = type.compile_time_size if _fills_bytes(type) else (type.bitwidth + 7) // 8
    if len(data) not in (size, count * size):
        raise ValueError(f"expected {count * size} bytes of elements, found {len(data)}")
    if _fills_bytes(type):
        return data
    values = (int.from_bytes(data[at : at + size], "little") for at in range(0, len(data), size))
    return packed([str(type.normalized_value(v, truncate_bits=True)) for v in values], type)


def _shape_of_list(words: Sequence[str]) -> list[int]:
    """The shape of nested lists, which must be well formed and not ragged."""
    counts: list[int] = []
    lengths: dict[int, int] = {}
    depths, previous = set(), ""
    for word in words:
        after_element = previous not in ("", "[", ",")
        if word == "]":
            fits = bool(counts) and previous != ","
        else:
            fits = after_element == (word == ",") and (
                bool(counts) or (previous, word) == ("", "[")
            )
        if not fits:
            raise ValueError(f"unexpected '{word[:40]}' among the elements")
        if word == "]":
            if lengths.setdefault(len(counts), counts[-1]) != counts.pop():
                raise ValueError("the rows of elements differ in length")
        elif word != ",":
            counts[-1:] = [count + 1 for count in counts[-1:]]
            if word != "[":
                depths.add(len(counts))
            elif len(counts) < MAX_NESTING:
                counts.append(0)
            else:
                raise ValueError(f"nesting is deeper than the limit of {MAX_NESTING}")
        previous = word
    if counts:
        raise ValueError("expected ']' after the elements")
    if not depths <= {len(lengths)}:
        raise ValueError("the elements are not all at one depth")
    return [lengths[depth] for depth in sorted(lengths)]
