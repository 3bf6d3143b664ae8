"""The scalar ops in LLVM, on scalars and vectors alike.

No op traps or gives poison: each has the value that the reference interpreter gives it.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial

from xdsl.dialects.builtin import bf16, f16
from xdsl.ir import Attribute

from irc.backends.cpu.emitter.llvm import I1, Function, Type, Value, literal, type_of

_INSTRUCTIONS = {
    "addf": "fadd", "subf": "fsub", "mulf": "fmul", "divf": "fdiv",
    "addi": "add", "subi": "sub", "muli": "mul", "andi": "and", "ori": "or", "xori": "xor",
}  # fmt: skip
_SAME_NAME = (
    "ceil", "copysign", "ctpop", "floor", "fma", "fmuladd", "round", "roundeven", "sqrt", "trunc",
)  # fmt: skip
_INTRINSICS = {
    "maxsi": "smax", "minsi": "smin", "maxui": "umax", "minui": "umin", "absf": "fabs",
    **{name: name for name in _SAME_NAME},
}  # fmt: skip
_FLAGGED_INTRINSICS = {"absi": "abs", "ctlz": "ctlz", "cttz": "cttz"}
_CASTS = {
    "extf": "fpext", "truncf": "fptrunc", "sitofp": "sitofp", "uitofp": "uitofp",
    "extsi": "sext", "extui": "zext", "trunci": "trunc",
}  # fmt: skip


def apply(
    f: Function,
    name: str,
    arguments: Sequence[Value],
    elements: Sequence[Attribute],
    result: Attribute,
    predicate: str | None = None,
) -> Value:
    """The op called `name`, without its dialect, on arguments whose element types are `elements`.

    f16 and bf16 are computed in f32, and rounded after each op.
    """
    if name == "select":
        return f.select(*arguments)
    if name == "bitcast":
        return f.cast("bitcast", arguments[0], type_of(result).element)
    wide = [_widen(f, value, element) for value, element in zip(arguments, elements, strict=True)]
    target = type_of(result).element
    if result in (f16, bf16):
        exact = name in _CASTS and wide[0].type.element not in ("float", "i1", "i8", "i16")
        target = "double" if exact else "float"
    return _narrow(f, _compute(f, name, wide, target, predicate), result)


def _compute(
    f: Function, name: str, arguments: Sequence[Value], target: str, predicate: str | None
) -> Value:
    a = arguments[0]
    if name in _INSTRUCTIONS:
        return f.binary(_INSTRUCTIONS[name], *arguments)
    if name in _INTRINSICS:
        return f.intrinsic(_INTRINSICS[name], *arguments)
    if name in _FLAGGED_INTRINSICS:
        return f.intrinsic(_FLAGGED_INTRINSICS[name], a, literal(I1, "false"))
    if name in _CASTS:
        return f.cast(_CASTS[name], a, target)
    if name in _RULES:
        return _RULES[name](f, *arguments)
    match name:
        case "cmpf" | "cmpi":
            return f.compare(f"{name[-1]}cmp {predicate}", *arguments)
        case "index_cast":
            return f.cast("sext" if target == "i64" else "trunc", a, target)
        case "fptosi" | "fptoui":
            type = a.type.of(target)
            return f.call(type, f"llvm.{name}.sat.{type.suffix}.{a.type.suffix}", arguments)
    return _library(name, f, *arguments)


def _widen(f: Function, value: Value, element: Attribute) -> Value:
    if element == bf16:
        return f.cast("bitcast", f.binary("shl", f.cast("zext", value, "i32"), 16), "float")
    return f.cast("fpext", value, "float") if element == f16 else value


def _narrow(f: Function, value: Value, element: Attribute) -> Value:
    if element not in (f16, bf16):
        return value
    value = _round_to_odd(f, value) if value.type.element == "double" else value
    if element == f16:
        return f.cast("fptrunc", value, "half")
    # Round to nearest, ties to even. A NaN must not carry into the exponent.
    bits = f.cast("bitcast", value, "i32")
    upper = f.binary("lshr", bits, 16)
    rounded = f.binary("add", f.binary("add", bits, 0x7FFF), f.binary("and", upper, 1))
    is_nan = f.compare("fcmp uno", value, value)
    chosen = f.select(is_nan, f.binary("or", upper, 0x40), f.binary("lshr", rounded, 16))
    return f.cast("trunc", chosen, "i16")


def _round_to_odd(f: Function, exact: Value) -> Value:
    """A double as a float that rounds on as the double would: if it is inexact, it is odd."""
    near = f.cast("fptrunc", exact, "float")
    back = f.cast("fpext", near, "double")
    outward = f.compare("fcmp ogt", f.intrinsic("fabs", back), f.intrinsic("fabs", exact))
    bits = f.binary("sub", f.cast("bitcast", near, "i32"), f.cast("zext", outward, "i32"))
    inexact = f.cast("zext", f.compare("fcmp one", back, exact), "i32")
    return f.cast("bitcast", f.binary("or", bits, inexact), "float")


def _library(name: str, f: Function, *arguments: Value) -> Value:
    """Calls the C library once for each lane."""
    type = arguments[0].type
    callee = name + ("f" if type.element == "float" else "")
    if type.lanes is None:
        return f.call(type, callee, arguments)
    lanes = ([f.lane(argument, n) for argument in arguments] for n in range(type.lanes))
    return f.gather([f.call(Type(type.element), callee, scalars) for scalars in lanes])


def _divide(opcode: str, f: Function, a: Value, b: Value) -> Value:
    """Gives 0 for a divisor of 0, and wraps for a signed divisor of -1."""
    zero, one = literal(a.type, 0), literal(a.type, 1)
    by_zero = f.compare("icmp eq", b, 0)
    if opcode[0] == "u":
        return f.select(by_zero, zero, f.binary(opcode, a, f.select(by_zero, one, b)))
    by_minus_one = f.compare("icmp eq", b, -1)
    negated = f.binary("sub", zero, a) if opcode == "sdiv" else zero
    if a.type.element == "i1":
        return f.select(by_zero, zero, negated)
    result = f.binary(opcode, a, f.select(f.binary("or", by_zero, by_minus_one), one, b))
    return f.select(by_zero, zero, f.select(by_minus_one, negated, result))


def _round_quotient(sign: str, step: int, f: Function, a: Value, b: Value) -> Value:
    """Moves an inexact quotient by `step`, if division towards zero went the other way."""
    quotient, remainder = (_divide(sign + opcode, f, a, b) for opcode in ("div", "rem"))
    moves = f.compare("icmp ne", remainder, 0)
    if sign == "s":
        side = f.compare("icmp slt" if step < 0 else "icmp sge", f.binary("xor", a, b), 0)
        moves = f.binary("and", moves, side)
    return f.select(moves, f.binary("add", quotient, step), quotient)


def _shift(opcode: str, f: Function, a: Value, b: Value) -> Value:
    """Shifting by the width or more shifts every bit out."""
    last = int(a.type.element[1:]) - 1
    if opcode == "ashr":
        return f.binary(opcode, a, f.intrinsic("umin", b, literal(b.type, last)))
    return f.select(f.compare("icmp ule", b, last), f.binary(opcode, a, b), literal(a.type, 0))


def _extreme(name: str, f: Function, a: Value, b: Value) -> Value:
    """The `minimum` or `maximum` that keeps NaN and puts -0 under +0."""
    if f.cpu.has_exact_minimum:
        return f.intrinsic(name, a, b)
    # `a < b ? a : b` is one instruction. Taken both ways round, the results differ only for NaN
    # and for zeros, and there the OR of their bits is right. A maximum is a negated minimum.
    element, bits = a.type.element, 32 if a.type.element == "float" else 64
    sign = -(1 << bits - 1) if name == "maximum" else 0

    def flipped(value: Value) -> Value:
        as_bits = f.binary("xor", f.cast("bitcast", value, f"i{bits}"), sign)
        return f.cast("bitcast", as_bits, element)

    def lesser(x: Value, y: Value) -> Value:
        return f.cast("bitcast", f.select(f.compare("fcmp olt", x, y), x, y), f"i{bits}")

    # The fence keeps LLVM from making the choice between integers, which takes two instructions.
    a, b = (f.intrinsic("arithmetic.fence", flipped(value)) for value in (a, b))
    return flipped(f.binary("or", lesser(a, b), lesser(b, a)))


def _ignoring_nan(name: str, f: Function, a: Value, b: Value) -> Value:
    """LLVM's `maxnum` leaves the sign of zero and signalling NaNs open, so it is not used."""
    a = f.select(f.compare("fcmp uno", a, a), b, a)
    return _extreme(name, f, a, f.select(f.compare("fcmp uno", b, b), a, b))


def _integer_power(f: Function, base: Value, exponent: Value) -> Value:
    wide = f.cast("fpext", base, "double"), f.cast("sitofp", exponent, "double")
    return f.cast("fptrunc", _library("pow", f, *wide), base.type.element)


_RULES: dict[str, Callable[..., Value]] = {
    "negf": lambda f, a: f.let(a.type, f"fneg {a}"),
    "rsqrt": lambda f, a: f.binary("fdiv", literal(a.type, 1.0), f.intrinsic("sqrt", a)),
    "remf": partial(_library, "fmod"),
    "powf": partial(_library, "pow"),
    "fpowi": _integer_power,
    "maximumf": partial(_extreme, "maximum"),
    "minimumf": partial(_extreme, "minimum"),
    "maxnumf": partial(_ignoring_nan, "maximum"),
    "minnumf": partial(_ignoring_nan, "minimum"),
    "divsi": partial(_divide, "sdiv"),
    "divui": partial(_divide, "udiv"),
    "remsi": partial(_divide, "srem"),
    "remui": partial(_divide, "urem"),
    "floordivsi": partial(_round_quotient, "s", -1),
    "ceildivsi": partial(_round_quotient, "s", 1),
    "ceildivui": partial(_round_quotient, "u", 1),
    "shli": partial(_shift, "shl"),
    "shrui": partial(_shift, "lshr"),
    "shrsi": partial(_shift, "ashr"),
}
