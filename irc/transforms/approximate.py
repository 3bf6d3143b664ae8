"""`exp`, `log`, `tanh` and `erf` as a few multiply-adds, which run in whole vectors.

Each table is a minimax fit of the relative error. It was found by Lawson's iteration, which is
least squares that reweights by the error, on 2,000 Chebyshev nodes. A quotient P/Q was fitted as
P - fQ, divided by the Q of the step before. The constant terms were fixed, and the others were
rounded to f32 from the lowest degree up, with the rest fitted again after each.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from math import e, inf, log, log2, nan

from xdsl.dialects.builtin import bf16, f16, f32, i32
from xdsl.ir import Operation

from irc.analysis.loop_kinds import check_kind
from irc.analysis.loops import loops_around
from irc.dialects.affine import ForOp, LoopKind
from irc.dialects.building import Builder, position_of, replace
from irc.dialects.elements import element_of
from irc.dialects.functions import is_strict
from irc.dialects.terms import Term
from irc.dialects.vector import MapOp
from irc.errors import Error
from irc.remarks import remark

# fmt: off
_EXP = (1.0, 1.0, 0.50000036, 0.16666618, 0.04166123, 0.008335936, 0.0014104781, 0.00019629589)
"""exp(r), for |r| <= ln 2."""
_LOG = (-0.4999999, 0.33333948, -0.25001785, 0.19962156, -0.16570027, 0.1491678, -0.1430991,
        0.08740542)
"""(log(1 + f) - f) / f**2, for 1 + f from sqrt(1/2) to sqrt(2)."""
_TANH = ((1.0, 0.13377503, 0.0034913612, 2.0538311e-05, 1.3254439e-08),
         (1.0, 0.46710822, 0.025861003, 0.0003278666, 7.736008e-07))
"""tanh(x) / x as a quotient of polynomials in x**2, for |x| <= 9.1."""
_ERF = ((1.1283792, 0.18078992, 0.05141333, 0.0033420757, 0.0002734219, 2.0940956e-06),
        (1.0, 0.4935554, 0.11007806, 0.014114523, 0.0010567378, 3.7958853e-05))
"""The same for erf, for |x| <= 4."""
# fmt: on

_FRACTION_BITS, _BIAS = 23, 127
_ROUNDER = 1.5 * 2**_FRACTION_BITS + _BIAS
"""Adding it rounds a float to an integer, and leaves that integer's biased form in the low bits."""
_LN4_HIGH = 1.38671875
"""It has so few bits that its product with an exponent is exact, without a fused multiply-add."""
_BITS_OF_SQRT_HALF = 0x3F3504F3


def approximate_functions(scope: Operation) -> None:
    """Rewrites scalars and vectors of f32, f16 and bf16. Strict functions do not change."""
    if is_strict(scope):
        return
    grown: dict[ForOp, None] = {}
    for op in list(scope.walk()):
        formula = _FORMULAS.get(op.function.data if isinstance(op, MapOp) else op.name)
        if formula is None or (element := element_of(op.result_types[0])) not in (f32, f16, bf16):
            continue
        x = Term(Builder.before(op), op.operands[0])
        y = formula(x) if element == f32 else formula(x.cast("extf", f32)).cast("truncf", element)
        grown |= dict.fromkeys(o for o in loops_around(op) if o.kind is LoopKind.UNROLLED)
        replace(op, [y.value])
    for loop in grown:
        try:
            check_kind(loop, LoopKind.UNROLLED)
        except Error:
            remark(f"loop '{loop.label}' has grown too long to unroll", position_of(loop))
            loop.set_kind(LoopKind.SERIAL)


def _exp(x: Term) -> Term:
    """exp(r) * 2**n * 2**n. Two factors reach from under the denormals to infinity.

    At the lower bound they are exactly 0, so a masked score in a softmax meets no slow underflow.
    """
    x = x.at_least(-_BIAS * log(4)).at_most(100.0)
    rounded = x.times_plus(log2(e) / 2, _ROUNDER)
    n = rounded - _ROUNDER
    r = n.times_plus(_LN4_HIGH - log(4), n.times_plus(-_LN4_HIGH, x))
    scale = (rounded.cast("bitcast", i32) << _FRACTION_BITS).cast("bitcast", f32)
    return _polynomial(_EXP, r) * scale * scale


def _log(x: Term) -> Term:
    """n * ln 2 + log(1 + f), where x = 2**n * (1 + f)."""
    is_denormal = x.compare("olt", 2.0 ** (1 - _BIAS))
    bits = x.unless(is_denormal, x * 2.0**_FRACTION_BITS).cast("bitcast", i32)
    exponent = (bits - _BITS_OF_SQRT_HALF) >> _FRACTION_BITS
    f = (bits - (exponent << _FRACTION_BITS)).cast("bitcast", f32) - 1.0
    n = exponent.unless(is_denormal, exponent - _FRACTION_BITS).cast("sitofp", f32)
    y = n.times_plus(log(2), _polynomial(_LOG, f).times_plus(f * f, f))
    y = y.unless(x.compare("oeq", 0.0), -inf).unless(x.compare("olt", 0.0), nan)
    return y.unless(x.compare("uge", inf), x)


def _sigmoidal(x: Term, quotient: Sequence[Sequence[float]], reach: float) -> Term:
    """An odd function that rounds to 1 from `reach` on. There the quotient stays as it is."""
    square = (x * x).at_most(reach**2)
    above, below = (_polynomial(coefficients, square) for coefficients in quotient)
    return (x * (above / below)).at_least(-1.0).at_most(1.0)


def _polynomial(coefficients: Sequence[float], x: Term) -> Term:
    total = x.like(coefficients[-1])
    for coefficient in reversed(coefficients[:-1]):
        total = total.times_plus(x, coefficient)
    return total


_FORMULAS: dict[str, Callable[[Term], Term]] = {
    "math.exp": _exp,
    "math.log": _log,
    "math.tanh": lambda x: _sigmoidal(x, _TANH, 9.1),
    "math.erf": lambda x: _sigmoidal(x, _ERF, 4.0),
}
