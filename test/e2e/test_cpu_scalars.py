"""Each scalar op gives the reference's value on awkward operands, as a scalar and in vectors."""

import pytest
from programs import FLOATS
from scalar_ops import (
    BITS,
    applying,
    approximate_ops,
    assert_near,
    assert_same,
    awkward,
    exact_ops,
    outcomes,
)

import irc
from irc.dialects.scalars import SCALAR_OPS


def results(ops, type, kind):
    size, ops = len(awkward(type)) ** 2, list(ops)
    parameters, body = applying(ops, type, "%i * 9 + %j")
    text = f"""
    func.func @main({parameters}) {{
      %three = arith.constant 3 : i32
      irc_affine.stage "all" scheduled {{
        irc_affine.for %i = 0 to {-(-size // 9)} {{
          irc_affine.for %j = 0 to min(9, {size} - %i * 9) {kind} {{ {body} }}
        }}
      }}
      return
    }}"""
    return outcomes(irc.compile(text, numerics="strict"), ops, type)


def test_every_op_is_listed_here():
    listed = {op.split()[0] for t in ("f32", "i32") for op, _ in exact_ops(t)}
    assert listed | {op.split()[0] for op, _ in approximate_ops("f32")} == set(SCALAR_OPS)


@pytest.mark.parametrize("kind", ["", "vector"])
@pytest.mark.parametrize("type", BITS)
def test_exact_ops(type, kind):
    for outcome in results(exact_ops(type), type, kind):
        assert_same(*outcome)


@pytest.mark.parametrize("kind", ["", "vector"])
@pytest.mark.parametrize("type", FLOATS)
def test_maths_functions(type, kind):
    for outcome in results(approximate_ops(type), type, kind):
        assert_near(*outcome)


@pytest.mark.parametrize("target", ["cpu", "reference"])
@pytest.mark.parametrize(("type", "bits"), [("f16", 11), ("bf16", 8)])
def test_narrowing_a_double_rounds_once(type, bits, target):
    text = f"""func.func @main(%x: f64) -> {type} {{
      %r = arith.truncf %x : f64 to {type}
      return %r : {type}
    }}"""
    kernel = irc.compile(text, target=target)
    assert float(kernel(1 + 2**-bits)) == 1
    assert float(kernel(1 + 2**-bits + 2**-40)) == 1 + 2 ** (1 - bits)
