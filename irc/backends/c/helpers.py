"""The functions that printed code may call, for ops that C lacks or leaves undefined.

`$T` is the type, `$U` its unsigned twin, and `$W` one that C does not promote. A conversion goes
from `$T` to `$R`. Each gives the value that the reference interpreter does.
"""

from __future__ import annotations

from typing import NamedTuple


class Helper(NamedTuple):
    parameters: str
    body: str
    result: str = "$T"


def _unary(value: str) -> Helper:
    return Helper("$T a", f"return {value};")


def _binary(value: str, result: str = "$T") -> Helper:
    return Helper("$T a, $T b", f"return {value};", result)


def _counting(loop: str) -> Helper:
    return Helper("$T a", f"int count = 0;\n{loop} ++count;\nreturn ($T)count;")


def _quotient(value: str) -> Helper:
    negated = "if (b == 0 || b == -1) return b ? ($T)(0 - ($W)a) : 0;"
    return Helper("$T a, $T b", f"{negated}\nreturn ($T)({value});")


HELPERS = {
    # Integers wrap, a division by zero gives 0, and a long shift moves every bit out.
    "addi": _binary("($T)(($W)a + ($W)b)"),
    "subi": _binary("($T)(($W)a - ($W)b)"),
    "muli": _binary("($T)(($W)a * ($W)b)"),
    "absi": _unary("a < 0 ? ($T)(0 - ($W)a) : a"),
    "divsi": _quotient("a / b"),
    "floordivsi": _quotient("a / b - (a % b != 0 && (a < 0) != (b < 0))"),
    "ceildivsi": _quotient("a / b + (a % b != 0 && (a < 0) == (b < 0))"),
    "remsi": _binary("b == 0 || b == -1 ? 0 : ($T)(a % b)"),
    "divui": _binary("b ? ($T)(($U)a / ($U)b) : 0"),
    "ceildivui": _binary("b ? ($T)(($U)a / ($U)b + (($U)a % ($U)b != 0)) : 0"),
    "remui": _binary("b ? ($T)(($U)a % ($U)b) : 0"),
    "maxsi": _binary("a > b ? a : b"),
    "minsi": _binary("a < b ? a : b"),
    "maxui": _binary("($U)a > ($U)b ? a : b"),
    "minui": _binary("($U)a < ($U)b ? a : b"),
    "shli": _binary("($U)b < $BITS ? ($T)(($W)a << b) : 0"),
    "shrui": _binary("($U)b < $BITS ? ($T)(($U)a >> b) : 0"),
    "shrsi": _binary("($T)(a >> (($U)b < $BITS ? b : $BITS - 1))"),
    "ctpop": _counting("for ($W rest = ($U)a; rest; rest &= rest - 1)"),
    "ctlz": _counting("while (count < $BITS && !(($U)a >> ($BITS - 1 - count)))"),
    "cttz": _counting("while (count < $BITS && !(($U)a >> count & 1))"),
    # For indices, whose divisors are positive.
    "floor_div": _binary("a / b - (a % b < 0)"),
    "floor_mod": _binary("a % b + (a % b < 0 ? b : 0)"),
    # -0 is less than +0. The first two keep a NaN, and the others ignore it.
    "maximumf": _binary("b != b || a < b || (a == b && signbit(a)) ? b : a"),
    "minimumf": _binary("b != b || a > b || (a == b && signbit(b)) ? b : a"),
    "maxnumf": _binary("a != a || a < b || (a == b && signbit(a)) ? b : a"),
    "minnumf": _binary("a != a || a > b || (a == b && signbit(b)) ? b : a"),
    "differ": _binary("a < b || a > b", "bool"),
    "ordered": _binary("a == a && b == b", "bool"),
    # Going through memory keeps a compiler from fusing the product with a sum.
    "mulf": Helper("$T a, $T b", "volatile $T product = a * b;\nreturn product;"),
    "infinity": Helper(
        "void", "const $U bits = $INFINITY;\n$T a;\nmemcpy(&a, &bits, sizeof a);\nreturn a;"
    ),
    "bitcast": Helper("$T a", "$R b;\nmemcpy((void *)&b, &a, sizeof b);\nreturn b;", "$R"),
    "fptosi": Helper(
        "$T a",
        "if (a >= $HALF) return $MAX;\nreturn a <= -$HALF ? -$MAX - 1 : a == a ? ($R)a : 0;",
        "$R",
    ),
    "fptoui": Helper("$T a", "return a >= 2 * $HALF ? -1 : a > 0 ? ($R)($RU)a : 0;", "$R"),
    # A bf16 is the upper half of a float. A double on its way there is rounded to an odd float.
    "extf": Helper(
        "$T a",
        "const unsigned bits = (unsigned)a << 16;\nfloat b;\nmemcpy(&b, &bits, sizeof b);\n"
        "return b;",
        "float",
    ),
    "truncf": Helper(
        "double a",
        "const float near = (float)a;\nunsigned bits;\nmemcpy(&bits, &near, sizeof bits);\n"
        "if (a != a) return ($T)(bits >> 16 | 0x40);\n"
        "bits = (bits - (fabs(near) > fabs(a))) | (near != a);\n"
        "return ($T)((bits + 0x7fff + (bits >> 16 & 1)) >> 16);",
    ),
}
